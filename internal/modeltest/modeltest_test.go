package modeltest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/histstore/histstore/provider"
)

func TestRefusesWhatLintFaults(t *testing.T) {
	const orphan = `{"model":"m","messages":[{"role":"user","content":"Hi"},{"role":"tool","tool_call_id":"call_1","content":"?"}]}`
	_, err := read(provider.OpenAIChat, httptest.NewRequest(http.MethodPost, "/chat/completions", strings.NewReader(orphan)))
	if err == nil || !strings.Contains(err.Error(), "messages[1]") {
		t.Errorf("got %v, want a fault in messages[1]", err)
	}
}
