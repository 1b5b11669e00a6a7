package chat

import (
	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/stream"
	"github.com/histstore/histstore/internal/wire"
)

// A liveMessage sends the events of a message. No chunk says that a block is over. Reasoning is
// taken to end when anything else begins, and a call when it is whole and the next begins.
// Text ends with the answer, as many servers send more of it between calls.
type liveMessage struct {
	*events.Sender
	reasoning, text, refusal, oldCall, lastCall *events.Block

	plainReasoning bool // the details only say it again
	calls          map[*stream.Node]liveCall
	indexes        map[string]bool // of those calls
	hasIDs         bool            // some of them have one
}

// A liveCall is a call whose name has come.
type liveCall struct {
	*events.Block // nil if the call may be a repeat
	name, id      string
}

func newLiveMessage(sender *events.Sender) *liveMessage {
	if sender == nil {
		return &liveMessage{}
	}
	return &liveMessage{Sender: sender, calls: map[*stream.Node]liveCall{}, indexes: map[string]bool{}}
}

func (m *liveMessage) think(piece *jsonx.Value)  { m.add(&m.reasoning, canonical.KindReasoning, piece) }
func (m *liveMessage) say(piece *jsonx.Value)    { m.add(&m.text, canonical.KindText, piece) }
func (m *liveMessage) refuse(piece *jsonx.Value) { m.add(&m.refusal, canonical.KindText, piece) }

// add gives a block a piece of text, and starts it with the first.
func (m *liveMessage) add(block **events.Block, kind canonical.Kind, piece *jsonx.Value) {
	if m.Sender == nil || piece.Kind() != jsonx.String || piece.Empty() {
		return
	}
	if *block == nil {
		end(&m.reasoning)
		*block = m.Start(canonical.Block{Kind: kind})
	}
	(*block).Add(piece)
}

// end ends a block, so that the next piece of its kind begins another.
func end(block **events.Block) {
	(*block).End()
	*block = nil
}

// addDetail takes a fragment of reasoning_details. Each entry of those is a block.
func (m *liveMessage) addDetail(detail *jsonx.Value, isNew bool) {
	if m.plainReasoning {
		return
	}
	if isNew {
		end(&m.reasoning)
		m.reasoning = m.Start(canonical.Block{Kind: canonical.KindReasoning})
	}
	m.think(detail.Any("text", "summary"))
}

// addChunks takes Mistral's typed chunks, of which the first may continue the last one before it.
func (m *liveMessage) addChunks(chunks *jsonx.Value) {
	for i, chunk := range chunks.Items() {
		kind := chunk.Get("type").Str()
		if i > 0 || kind != "text" {
			end(&m.text)
		}
		if i > 0 || kind != thinkingChunk {
			end(&m.reasoning)
		}
		m.say(chunk.Get("text"))
		m.think(chunk.Get("thinking"))
		for j, thought := range chunk.Get("thinking").Items() {
			if j > 0 {
				m.think(wire.PartSeparator)
			}
			m.think(thought.Get("text"))
		}
	}
}

// noteCall follows each fragment of a call. It starts the call once that has a name, and
// again if more of its name, or its id, comes before any arguments.
func (m *liveMessage) noteCall(call *stream.Node, index string) {
	live, seen := m.calls[call]
	isSettled := seen && !live.Empty() || len(live.name)+len(live.id) > maxName
	if m.Sender == nil || isSettled {
		return
	}
	body, _ := (&streamedCall{Node: call}).body()
	name, id := body.StrOf("name"), realID(call.StrOf("id"))
	if name == "" || name == live.name && id == live.id {
		return
	}
	block := m.peekCall("tool_calls", jsonx.List(call.Value()))
	mayBeRepeat := id == "" && (m.hasIDs || index != "" && m.indexes[index])
	if seen {
		live.Restart(block)
	} else if !mayBeRepeat {
		live.Block = m.startCall(block)
	}
	m.calls[call] = liveCall{live.Block, name, id}
	m.indexes[index] = true
	m.hasIDs = m.hasIDs || id != ""
}

// addOldCall adds a fragment to a call in the form that came before tool_calls.
func (m *liveMessage) addOldCall(call *stream.Node, fragment *jsonx.Value) {
	addFunction(call, fragment, m.oldCall)
	if m.Sender != nil && m.oldCall == nil && fragment.Get("name").Str() != "" {
		m.oldCall = m.startCall(m.peekCall("function_call", call.Value()))
	}
}

// peekCall reads the call of a message that has only this member.
func (m *liveMessage) peekCall(member string, v *jsonx.Value) canonical.Block {
	blocks := m.PeekEntry(stream.Object().With("role", jsonx.Text("assistant")).With(member, v).Value())
	if len(blocks) == 0 {
		return canonical.Call("", "", "")
	}
	return blocks[0]
}

func (m *liveMessage) startCall(call canonical.Block) *events.Block {
	end(&m.reasoning)
	m.lastCall.EndIfWhole()
	m.lastCall = m.Start(call)
	return m.lastCall
}
