package systemtest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/internal/server"
	"github.com/histstore/histstore/provider"
)

// An export can be corrected, and JSON can gain members. The databases and their dump never change.
var update = flag.Bool("update", false, "rewrite the golden exports and reads of the kept databases")

// keptFormats are those that release 1.1.0 had.
var keptFormats = []provider.Format{
	provider.OpenAIChat, provider.OpenAIResponses, provider.Anthropic, provider.Gemini, provider.Mistral,
	provider.Kimi, provider.DeepSeek, provider.Bedrock, provider.Ollama, provider.GeminiInteractions,
}

// keptPrices keep the costs apart from the built-in table, whose prices change.
var keptPrices = provider.Models{
	"house-model": {Price: &provider.Price{Input: 1, Output: 2}},
	"claude-opus-5-5": {
		Price:       &provider.Price{Input: 4, Output: 16, CacheRead: 0.5, CacheWrite: 5, CacheWriteHour: 8},
		TierFactors: map[string]float64{"priority": 2},
		CallPrices:  map[string]float64{"web_search": 10},
	},
}

// A golden gathers the lines of a golden file. Each is a name, a tab and a value.
type golden struct {
	t     *testing.T
	lines strings.Builder
}

// longestGolden is the size past which a value stands as its digest, to keep the files small.
const longestGolden = 8 << 10

func (g *golden) add(name string, value []byte) {
	if len(value) > longestGolden {
		value = fmt.Appendf(nil, "%d bytes with the SHA-256 %x", len(value), sha256.Sum256(value))
	}
	fmt.Fprintf(&g.lines, "%s\t%s\n", name, value)
}

// addJSON takes the results of a call.
func (g *golden) addJSON(name string, value any, err error) {
	g.t.Helper()
	must(g.t, err)
	g.add(name, []byte(asJSON(g.t, value)))
}

func (g *golden) compare(file string) {
	g.t.Helper()
	if *update {
		must(g.t, os.WriteFile(keptPath(file), []byte(g.lines.String()), 0o644))
	}
	wantKeptText(g.t, file, g.lines.String())
}

func wantKeptText(t *testing.T, file, got string) {
	t.Helper()
	if d := cmp.Diff(string(keptFile(t, file)), got); d != "" {
		t.Errorf("%s (-want +got):\n%s", file, d)
	}
}

// dumpInOrder returns every conversation, in the order of their ids.
func dumpInOrder(t *testing.T, h *history.History) []canonical.Conversation {
	all := dumpAll(t, h)
	var ordered []canonical.Conversation
	for _, id := range slices.Sorted(maps.Keys(all)) {
		ordered = append(ordered, all[id])
	}
	return ordered
}

func wantKeptDump(t *testing.T, h *history.History) {
	t.Helper()
	var got strings.Builder
	for _, whole := range dumpInOrder(t, h) {
		line, err := whole.MarshalJSON()
		must(t, err)
		fmt.Fprintf(&got, "%s\n", line)
	}
	wantKeptText(t, keptDump, got.String())
}

func TestKeptDump(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		wantVerified(t, h)
		wantKeptDump(t, h)

		_, err := h.Upgrade(t.Context(), history.UpgradeOptions{})
		must(t, err)
		wantVerified(t, h)
		wantKeptDump(t, h)
	})
}

func TestKeptExports(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		all := dumpInOrder(t, h)
		for _, format := range keptFormats {
			g := golden{t: t}
			for _, whole := range all {
				if len(whole.Turns) == 0 {
					continue
				}
				req, err := h.Conversation(whole.ID).Export(t.Context(), format, history.ExportOptions{})
				must(t, err)
				g.add(whole.ID, req.Body)
			}
			g.compare("exports/" + string(format) + ".txt")
		}
	})
}

// Only a repeated request shows all that is stored of how it was exported.
func TestKeptRepeatedRequests(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		g := golden{t: t}
		for _, whole := range dumpInOrder(t, h) {
			for _, turn := range whole.Turns {
				if turn.Request == nil {
					continue
				}
				format := provider.Format(turn.Request.Format)
				req, err := h.Conversation(whole.ID).Export(t.Context(), format, history.ExportOptions{Repeat: turn.Seq})
				must(t, err)
				g.add(fmt.Sprint(whole.ID, " ", turn.Seq, sameness(req)), req.Body)
			}
		}
		g.compare("exports/repeated.txt")
	})
}

func sameness(req *history.Request) string {
	if slices.ContainsFunc(req.Report, func(c provider.Change) bool { return c.Kind == provider.ChangeRepeat }) {
		return " may differ"
	}
	return " as sent"
}

// These are the reads whose results a dump does not have, or has from other records.
func TestKeptReads(t *testing.T) {
	eachKept(t, func(t *testing.T, name string) {
		h := openKept(t, name)
		g := golden{t: t}
		for _, whole := range dumpInOrder(t, h) {
			g.addConversation(h.Conversation(whole.ID))
			g.addTurns(h.Conversation(whole.ID))
		}
		for _, owner := range []string{"ann", "bo"} {
			page, err := h.ForOwner(owner).List(t.Context(), history.ListOptions{Fold: true})
			g.addJSON(owner+" list", page, err)
			costs, err := h.ForOwner(owner).Cost(t.Context(), history.CostOptions{By: history.CostByConversation, Models: keptPrices})
			g.addJSON(owner+" cost", costs, err)
		}
		g.compare("reads.txt")
	})
}

func (g *golden) addConversation(chat *history.Conversation) {
	ctx := g.t.Context()
	info, err := chat.Info(ctx)
	g.addJSON(chat.ID()+" info", info, err)
	pending, err := chat.Pending(ctx)
	g.addJSON(chat.ID()+" pending", pending, err)
	states, _, err := chat.States(ctx)
	g.addJSON(chat.ID()+" states", states, err)
	draft, err := chat.Draft(ctx)
	if !errors.Is(err, history.ErrNotFound) {
		g.addJSON(chat.ID()+" draft", draft, err)
	}
}

func (g *golden) addTurns(chat *history.Conversation) {
	for turn, err := range chat.Turns(g.t.Context(), history.TurnsOptions{All: true, SkipAttachments: true}) {
		must(g.t, err)
		name := fmt.Sprint(chat.ID(), " ", turn.Seq)
		if len(turn.Notes) > 0 {
			g.addJSON(name+" notes", turn.Notes, nil)
		}
		g.addAttachments(name, chat, turn.Blocks)
	}
}

func (g *golden) addAttachments(name string, chat *history.Conversation, blocks []canonical.Block) {
	for _, b := range blocks {
		g.addAttachments(name, chat, b.Content)
		if b.Media == nil || b.Media.Hash == "" {
			continue
		}
		g.addJSON(name+" attachment", b.Media, nil)
		if !b.Media.Lost {
			data, err := chat.Attachment(g.t.Context(), b.Media.Hash)
			must(g.t, err)
			wantSame(g.t, b.Media.Hash, fmt.Sprintf("%x", sha256.Sum256(data)))
		}
	}
}

// The golden file's own names are the paths to ask for, as they have the ids that clients were given.
func TestKeptServerReads(t *testing.T) {
	const file = "server.txt"
	eachKept(t, func(t *testing.T, name string) {
		s := newServer(t, openKept(t, name))
		g := golden{t: t}
		for line := range strings.Lines(string(keptFile(t, file))) {
			path, _, _ := strings.Cut(line, "\t")
			answer := serve(s, newServerRequest(http.MethodGet, path, ""))
			g.add(path, fmt.Appendf(nil, "%d %s", answer.Code, bytes.TrimSpace(answer.Body.Bytes())))
		}
		g.compare(file)
	})
}

func newServer(t *testing.T, h *history.History, upstreams ...server.Upstream) *server.Server {
	t.Helper()
	s, err := server.New(h, server.Options{Config: server.Config{Upstreams: upstreams}})
	must(t, err)
	return s
}

func newServerRequest(method, path, body string) *http.Request {
	req := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	return req
}

func serve(s *server.Server, req *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, req)
	return answer
}
