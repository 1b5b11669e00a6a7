package provider

import "testing"

// CollideMistralIDs makes every call's first spelling the same, for one test.
func CollideMistralIDs(t *testing.T) {
	usual := mistralID
	t.Cleanup(func() { mistralID = usual })
	mistralID = func(id string, attempt int) [9]byte {
		if attempt == 0 {
			id = ""
		}
		return usual(id, attempt)
	}
}
