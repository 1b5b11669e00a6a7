package parallel

import "testing"

func TestPanicReachesTheCallerAfterAllHaveRun(t *testing.T) {
	var ran [3]bool
	defer func() {
		if p := recover(); p != "two" || ran != [3]bool{true, true, true} {
			t.Errorf("recovered %v, after %v", p, ran)
		}
	}()
	Do(3, func(worker int) {
		ran[worker] = true
		if worker == 2 {
			panic("two")
		}
	})
}
