package migrations

import (
	"errors"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stored"
	"github.com/histstore/histstore/provider"
)

// claudeBookkeeping are the types of line that have no uuid and are no history.
var claudeBookkeeping = []string{
	"summary", "custom-title", "ai-title", "file-history-snapshot", "queue-operation", "last-prompt", "permission-mode",
	"agent-name", "agent-color", "agent-setting", "tag", "mode", "pr-link",
	"tools-used", "api-request", "api-request-route", "api-request-shape", "api-request-blob", "atis-latch", "cost-state",
}

func isClaudeLine(v *jsonx.Value) bool {
	kind := keyword(v.Get("type"))
	isLinked := v.Get("uuid") != nil && v.Any("parentUuid", "isSidechain") != nil
	if kind != "" && isLinked {
		return true
	}
	return slices.Contains(claudeBookkeeping, kind) &&
		v.Any("leafUuid", "sessionId", "messageId") != nil &&
		v.Any("role", "message") == nil
}

// claudeLog reads a Claude Code session. Its lines form a tree, in which a reply
// is spread over several lines and parallel calls look like forks.
type claudeLog struct {
	*input
	lines  []*claudeLine
	index  map[string]int // in lines, by uuid
	titles claudeTitles
}

// A claudeLine is a line that has a uuid.
type claudeLine struct {
	link
	turn      canonical.Turn // it has no role if the line only links others
	replyID   string         // the id of the message that it is part of
	mayBeLeaf bool           // the live branch may end here

	claudeSpeaker
	cwd        string
	compaction *claudeCompaction
	attached   []canonical.Block // the files that it brings
	afterLoss  bool              // its parent may be a line that was lost

	// The rest is set once all lines are read.
	session *claudeSession
	live    bool
	first   *claudeLine       // the first line of the reply that it is part of, or has results for
	joined  []*claudeLine     // on a reply's first line: its other lines and its results
	seq     int               // of its turn
	tip     int               // the seq that its children follow
	pending *claudeCompaction // the compaction whose summary has yet to follow
}

// A claudeSpeaker is a session's main agent, or one of its sub-agents.
type claudeSpeaker struct {
	sessionID, agent string
	subAgent         bool
}

// A claudeCompaction is where a history was compacted. Its fields are uuids.
type claudeCompaction struct {
	after               string // the line that it came after
	firstKept, lastKept string // the earlier lines that stay
}

func openClaudeLog(in *input) logReader { return &claudeLog{input: in} }

func (l *claudeLog) line(v *jsonx.Value, number int) error {
	if l.index == nil {
		l.index = map[string]int{}
		l.titles = claudeTitles{}
	}
	kind := keyword(v.Get("type"))
	id := v.Get("uuid").Str()
	if _, twice := l.index[id]; twice {
		l.skip("repeated line")
		return nil
	}
	if id == "" {
		l.bookkeeping(v, kind, number)
		return nil
	}
	line := &claudeLine{
		link: link{number: number, id: id, parentID: v.Get("parentUuid").Str()},
		claudeSpeaker: claudeSpeaker{
			sessionID: v.Get("sessionId").Str(),
			subAgent:  v.Get("isSidechain").True() || !v.Get("teamName").Empty(),
			agent:     v.Any("agentId", "agentName").Str(),
		},
		cwd: v.Get("cwd").Str(),
	}
	line.afterLoss = l.mayFollowLostLine(&line.link, l.index)
	l.index[id] = len(l.lines)
	l.lines = append(l.lines, line)
	err := l.read(line, kind, v)
	line.turn.Key = id
	line.turn.Time = timeOf(v.Get("timestamp"))
	return err
}

func (l *claudeLog) bookkeeping(v *jsonx.Value, kind string, number int) {
	switch {
	case l.titles.add(v):
	case slices.Contains(claudeBookkeeping, kind):
		l.skip(kind + " line")
	default:
		l.unknown(number, kind)
	}
}

func (l *claudeLog) read(line *claudeLine, kind string, v *jsonx.Value) error {
	switch kind {
	case "user", "assistant":
		return l.readMessage(line, kind, v)
	case "attachment", "system", "progress":
		return l.readEvent(line, kind, v)
	}
	l.unknown(line.number, kind)
	return nil
}

func (l *claudeLog) readMessage(line *claudeLine, kind string, v *jsonx.Value) (err error) {
	msg := v.Get("message")
	switch {
	case v.Get("isApiErrorMessage").True() || msg.Get("model").Str() == "<synthetic>":
		l.skip("API error or synthetic message")
	case msg.Kind() != jsonx.Object:
		return errors.New("the line has no message")
	case msg.Get("content") == nil && formats.HoldsContent(msg):
		return errors.New(`the message has no "content", and what it holds is not understood`)
	case kind == "assistant":
		line.replyID = msg.Get("id").Str()
		line.turn, err = claudeAnswer(msg)
	default:
		line.turn, err = claudeUserTurn(msg.Get("content"))
		line.turn.Summary = v.Get("isCompactSummary").True()
	}
	if v.Get("isMeta").True() {
		setMetadata(&line.turn.Metadata, stored.Injected, "true")
	} else {
		line.mayBeLeaf = true
	}
	return err
}

// readEvent reads the events that change what is sent: a prompt that the user
// typed while the model worked, an attached file, and a compaction.
func (l *claudeLog) readEvent(line *claudeLine, kind string, v *jsonx.Value) (err error) {
	attached := v.Get("attachment")
	file := claudeAttachment(attached)
	switch {
	case attached.Get("type").Str() == "queued_command" && !attached.Get("prompt").Empty():
		line.turn, err = claudeUserTurn(attached.Get("prompt"))
	case file != nil:
		line.attached = file
	case v.Get("subtype").Str() == "compact_boundary":
		kept := v.Get("compactMetadata", "preservedSegment")
		line.compaction = &claudeCompaction{
			after:     v.Get("logicalParentUuid").Str(),
			firstKept: kept.Get("headUuid").Str(),
			lastKept:  kept.Get("tailUuid").Str(),
		}
	default:
		l.skip(kind + " line")
	}
	return err
}

func claudeUserTurn(content *jsonx.Value) (canonical.Turn, error) {
	return decodeOne(provider.Anthropic, wireMessage("user", "content", content))
}

// claudeAnswer reads an assistant's message, which is the API's response with its usage.
func claudeAnswer(msg *jsonx.Value) (canonical.Turn, error) {
	msg.Set("type", jsonx.Text("message"))
	switch content := msg.Get("content"); {
	case content.Empty():
		msg.Set("content", jsonx.List())
	case content.Kind() == jsonx.String:
		msg.Set("content", jsonx.List(typed("text", "text", content)))
	}
	return provider.DecodeResponse(provider.Anthropic, strings.NewReader(msg.JSON()), nil)
}
