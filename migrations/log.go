package migrations

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/internal/textfile"
	"github.com/histstore/histstore/provider"
)

// A logReader follows the lines of a tool's log.
type logReader interface {
	line(v *jsonx.Value, number int) error
	// flush yields the conversations read so far, and starts afresh.
	flush() error
}

// log is the source for any tool's log.
type log struct {
	*input
	reader logReader
}

func (l log) add(v textfile.Value) error {
	parsed, err := v.Parse()
	if err != nil {
		return l.damaged(v, err)
	}
	l.unclaimed += len(v.Text)
	return at(v.Line, l.reader.line(parsed, v.Line))
}

// damaged skips the line, as the tools do: one that crashed and was resumed has
// written on after its torn line.
func (l log) damaged(v textfile.Value, cause error) error {
	if errors.Is(cause, stored.ErrTooLarge) || errors.Is(cause, jsonx.ErrTooDeep) {
		return cause
	}
	p := l.problem(v.Line, cause)
	l.skip("invalid JSON")
	l.warn(p.Line, fmt.Errorf("%w; the line is skipped", p.Err))
	return nil
}

func (l log) finish() error { return l.reader.flush() }

// session is a conversation that a log is building.
type session struct {
	canonical.Conversation // without its turns
	tree
	line     int
	subAgent bool
}

// yieldSession leaves out a session with no live turn, whose export would be empty.
func (in *input) yieldSession(s *session) {
	switch {
	case s.head > 0:
		s.Turns, s.Head = s.turns, s.head
		in.yield(found{Conversation: s.Conversation, line: s.line, size: in.unclaimed, branch: s.ID != "", subAgent: s.subAgent})
		in.unclaimed = 0
	case len(s.turns) > 0:
		in.skip("session with no live turn")
		in.warn(s.line, errors.New("the session is skipped: all its turns were taken back"))
	}
}

// A tree holds every branch of a conversation.
type tree struct {
	turns []canonical.Turn
	head  int
	keys  map[string]int // how often each was given
}

// add puts a turn after parent, and returns its seq.
func (t *tree) add(parent int, turn canonical.Turn) int {
	turn.Seq, turn.Parent, turn.Imported = len(t.turns)+1, parent, true
	turn.Key = t.uniqueKey(turn.Key)
	if parent > 0 {
		turn.Setup = t.turn(parent).Setup
	}
	turn.Setup = withModel(turn.Setup, turn.Origin)
	t.turns = append(t.turns, turn)
	return turn.Seq
}

// push adds a turn to the live branch.
func (t *tree) push(turn canonical.Turn) { t.head = t.add(t.head, turn) }

func (t *tree) turn(seq int) *canonical.Turn { return &t.turns[seq-1] }

// uniqueKey numbers a key that the source repeats, and leaves it to the store
// to replace one that is not allowed.
func (t *tree) uniqueKey(key string) string {
	if t.keys == nil {
		t.keys = map[string]int{}
	}
	for legalKey(key) {
		if t.keys[key]++; t.keys[key] == 1 {
			return key
		}
		key += "#" + strconv.Itoa(t.keys[key])
	}
	return ""
}

func legalKey(key string) bool {
	return key != "" && len(key) <= stored.MaxNameLength && utf8.ValidString(key) && !strings.ContainsFunc(key, unicode.IsControl)
}

// withModel makes the model that answered the default for exports to its format.
func withModel(setup *canonical.Setup, origin canonical.Origin) *canonical.Setup {
	known := setup != nil && setup.Models[origin.Format] == origin.Model
	if known || origin.Model == "" || !slices.Contains(provider.Formats(), provider.Format(origin.Format)) {
		return setup
	}
	models := map[string]string{}
	if setup != nil {
		maps.Copy(models, setup.Models)
	}
	models[origin.Format] = origin.Model
	return &canonical.Setup{Models: models}
}

// link is a line of a log that names the one it follows.
type link struct {
	number       int // of the line
	id, parentID string
	parent       int // an index among the lines, or -1
}

// resolve sets each link's parent, and returns the indexes in file order, but
// with each parent before its children. A link whose parent is missing, or that
// closes a cycle, begins a new branch.
func (in *input) resolve(links []*link, index map[string]int) []int {
	for _, l := range links {
		parent, ok := index[l.parentID]
		if l.parent = parent; !ok {
			l.parent = -1
		}
		if !ok && l.parentID != "" {
			in.warn(l.number, fmt.Errorf("its parent %.80q is missing, so its branch begins here", l.parentID))
		}
	}
	order := make([]int, 0, len(links))
	walk := make([]int, len(links)) // the walk that reached each, from 1
	for i := range links {
		start := len(order)
		for j := i; j >= 0 && walk[j] == 0; j = links[j].parent {
			walk[j], order = i+1, append(order, j)
			if p := links[j].parent; p >= 0 && walk[p] == i+1 {
				in.warn(links[j].number, errors.New("its parents form a cycle, so its branch begins here"))
				links[j].parent = -1
			}
		}
		slices.Reverse(order[start:])
	}
	return order
}

// providerFormat returns the wire format of a provider or an API, as tools name
// them, or else fallback.
func providerFormat(name, fallback string) string {
	switch strings.ReplaceAll(strings.ToLower(name), "_", "-") {
	case "anthropic", "anthropic-messages":
		return string(provider.Anthropic)
	case "openai", "openai-completions", "openaivercel":
		return string(provider.OpenAIChat)
	case "openai-responses", "azure-openai-responses", "openai-codex-responses", "codex":
		return string(provider.OpenAIResponses)
	case "gemini", "google-genai", "google-generative-ai", "google-gemini-cli", "google-vertex", "google-vertexai":
		return string(provider.Gemini)
	case "bedrock-converse", "bedrock-converse-stream":
		return string(provider.Bedrock)
	case "mistral", "mistralai", "mistral-conversations":
		return string(provider.Mistral)
	case "deepseek":
		return string(provider.DeepSeek)
	case "kimi":
		return string(provider.Kimi)
	case "ollama":
		return string(provider.Ollama)
	}
	return fallback
}
