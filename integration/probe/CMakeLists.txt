# Static, so that it runs in any root.
cordon_program(cordon-probe probe.cpp)
