package modeltest

import (
	"os"
	"strings"
)

// Env returns the variables that point all three SDKs at the server.
func (s *Server) Env() []string {
	return []string{
		"OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=" + Key,
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
		"GOOGLE_GEMINI_BASE_URL=" + s.URL, "GOOGLE_API_KEY=" + Key,
	}
}

// Setenv sets [Server.Env] for the rest of the test, and hides the SDKs' other variables.
func (s *Server) Setenv() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		switch vendor, _, _ := strings.Cut(name, "_"); vendor {
		case "OPENAI", "ANTHROPIC", "GOOGLE", "GEMINI":
			s.t.Setenv(name, "") // so that it is restored
			if err := os.Unsetenv(name); err != nil {
				s.t.Fatal(err)
			}
		}
	}
	for _, variable := range s.Env() {
		name, value, _ := strings.Cut(variable, "=")
		s.t.Setenv(name, value)
	}
}
