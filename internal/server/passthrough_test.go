package server_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/provider"
	"github.com/histstore/histstore/store/memory"
)

func TestEachFormatPassesThroughAndIsRecorded(t *testing.T) {
	for format, model := range modelOf {
		for _, stream := range []bool{false, true} {
			if format == provider.OpenAIResponses {
				continue // that is the server's own
			}
			t.Run(fmt.Sprint(format, " stream ", stream), func(t *testing.T) {
				w := newWorld(t, forecaster, withTokens)
				app := history.New(memory.New()).NewConversation()
				for _, question := range []string{"a", "b"} {
					must(app.Append(t.Context(), canonical.User(question)))
					req := must(app.Export(t.Context(), format, history.ExportOptions{Model: model, Stream: stream}))
					address, header, err := req.Endpoint(w.url, "ann-token")
					check(err)
					w.header = header
					resp := must(w.with("Histstore-Conversation", "c").open(t.Context(), "POST", strings.TrimPrefix(address, w.url), string(req.Body)))
					w.equal(must(app.AppendResponse(t.Context(), req, resp.Body)).Text(), "re "+question)
					check(resp.Body.Close())
					w.equal(string(w.sent().Body), string(req.Body))
					w.lacks(fmt.Sprint(w.sent().Header), "ann-token", "Histstore")
				}
				w.equal(brief(w.items("c")), []string{"user a", "assistant re a", "user b", "assistant re b"})
				w.equal(w.conversations()[0].Owner, "ann")
			})
		}
	}
}

func TestNothingPassesThroughToANativeUpstream(t *testing.T) {
	w := newWorld(t, forecaster)
	w.want(404, w.do("POST", "/other/responses", `{"model":%q,"input":"a"}`, gpt))
	w.equal(len(w.upstream.Requests()), 0)
}

func TestOnlyAFormatsOwnRoutePassesThrough(t *testing.T) {
	var asked []string
	w := newWorld(t, forecaster, rawUpstream(t, provider.Gemini, func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.String())
		_, _ = io.WriteString(w, "{}")
	}))
	w.want(404, w.do("POST", "/v1beta/files", `{"model":"m"}`))
	w.want(404, w.do("POST", "/v1beta/models/m:countTokens", "{}"))
	w.want(404, w.do("POST", "/v1/chat/completions", `{"model":"m"}`))
	w.want(404, w.do("GET", "/v1beta/models/m:generateContent", ""))
	w.want(400, w.do("POST", "/v1beta/models/..%2Ffiles:generateContent", "{}"))
	w.ok("POST", "/any/models/m:streamGenerateContent?key=client-token", "{}")
	w.ok("POST", "/v1beta/models/m:streamGenerateContent?alt=sse", "{}")
	w.equal(asked, []string{"/v1beta/models/m:streamGenerateContent", "/v1beta/models/m:streamGenerateContent?alt=sse"})
	w.equal(len(w.conversations()), 0)
}
