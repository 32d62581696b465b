// Package tap stands in for the library of that name, which the OCI validation suite imports and Debian lacks.
package tap

import (
	"encoding/json"
	"fmt"
	"strings"
)

// T prints one stream of the Test Anything Protocol.
type T struct {
	checks    *int
	directive string
}

func New() *T { return &T{checks: new(int)} }

// Todo gives a T whose failures do not count.
func (t *T) Todo() *T { return &T{checks: t.checks, directive: " # TODO"} }

func (t *T) Header(planned int) {
	fmt.Println("TAP version 13")
	if planned > 0 {
		fmt.Printf("1..%d\n", planned)
	}
}

func (t *T) AutoPlan() { fmt.Printf("1..%d\n", *t.checks) }

func (t *T) Ok(passed bool, description string) {
	*t.checks++
	if !passed {
		fmt.Print("not ")
	}
	fmt.Printf("ok %d - %s%s\n", *t.checks, strings.ReplaceAll(description, "\n", " "), t.directive)
}

func (t *T) Pass(description string) { t.Ok(true, description) }

func (t *T) Fail(description string) { t.Ok(false, description) }

func (t *T) Skip(count int, reason string) {
	for ; count > 0; count-- {
		t.Pass("# SKIP " + reason)
	}
}

func (t *T) Diagnostic(text string) { fmt.Println("#", strings.ReplaceAll(text, "\n", "\n# ")) }

func (t *T) Diagnosticf(format string, values ...interface{}) {
	t.Diagnostic(fmt.Sprintf(format, values...))
}

// YAML prints its block as one line of JSON, which is YAML too.
func (t *T) YAML(value interface{}) error {
	text, err := json.Marshal(value)
	if err == nil {
		fmt.Printf("  ---\n  %s\n  ...\n", text)
	}
	return err
}
