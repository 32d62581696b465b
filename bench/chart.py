"""A bar chart of the verbs' times, as SVG."""

from collections.abc import Mapping
from html import escape

from timing import Sample

COLOURS = {"cordon": "#1a7f37", "crun": "#6e7781", "runc": "#afb8c1"}
WIDTH, LABELS, BARS, BAR = 760, 250, 400, 15


def draw(rows: Mapping[str, Mapping[str, Sample]]) -> str:
    longest = max(sample.median for samples in rows.values() for sample in samples.values())
    parts, top = [], 10
    for work, samples in rows.items():
        parts.append(f'<text x="10" y="{top + BAR + 11}">{escape(work.replace("`", ""))}</text>')
        for name, sample in samples.items():
            length = sample.median / longest * BARS
            parts.append(f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="{BAR - 2}" '
                         f'fill="{COLOURS[name]}"/>'
                         f'<text x="{LABELS + length + 5:.1f}" y="{top + 11}">{name} {sample.median:.1f} ms</text>')
            top += BAR
        top += 10
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
                      'font-family="sans-serif" font-size="12">',
                      '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
