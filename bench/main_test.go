package main

import (
	"testing"

	"github.com/histstore/histstore/internal/pgtest"
)

// Every section must run, and agree with the baseline on what is exported. No timing is judged.
func TestTinyRun(t *testing.T) {
	for _, s := range sections {
		t.Run(s.name, func(t *testing.T) {
			r := run{tiny: true}
			if s.name == "postgres" || s.name == "encryption" {
				r.postgres = pgtest.URL(t)
			}
			r.inScratch(t.TempDir(), s.run)
			if len(r.rows) < 2 {
				t.Errorf("the rows are %v", r.rows)
			}
			for _, line := range r.rows {
				if line.Median <= 0 || line.Ratio <= 0 {
					t.Errorf("nothing was measured: %+v", line)
				}
			}
		})
	}
}
