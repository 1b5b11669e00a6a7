package migrations

import (
	"cmp"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
)

// resultTurns reads an entry with the results of one call or of several.
func (r *shareGPTReader) resultTurns(entry *jsonx.Value, resultsFollow bool) []canonical.Turn {
	var results, texts []canonical.Block
	for _, piece := range r.splitResults(entry.Get("value").Literal(), resultsFollow) {
		if piece.tag == hermesResponse {
			results = append(results, r.result(piece.body))
		} else {
			texts = appendText(texts, piece.body)
		}
	}
	if len(results) == 1 {
		results[0].RawID = cmp.Or(results[0].RawID, entry.Get("tool_call_id").Str())
	}
	var turns []canonical.Turn
	for _, result := range results {
		r.pair(&result)
		turns = append(turns, canonical.Turn{Role: canonical.RoleTool, Blocks: []canonical.Block{result}})
	}
	if len(r.open) > 0 && !resultsFollow {
		r.doubt("there are fewer results than calls; they go to the calls by name, or else in order")
	}
	if len(texts) > 0 {
		turns = append(turns, canonical.Turn{Role: canonical.RoleUser, Blocks: texts})
	}
	return turns
}

// splitResults cuts the text of an entry into its results, and any text outside their tags.
func (r *shareGPTReader) splitResults(text string, resultsFollow bool) []hermesPiece {
	if strings.HasPrefix(hermesTrim(text), hermesResponse.start) {
		return hermesSplitResponses(text)
	}
	whole := []hermesPiece{{tag: hermesResponse, body: text}}
	if len(r.open) < 2 || resultsFollow {
		return whole
	}
	// LLaMA-Factory joins results with the tags between them, as its template adds the outer two.
	if strings.Contains(text, hermesResponse.end+"\n"+hermesResponse.start) {
		return hermesSplitResponses(hermesResponse.start + text + hermesResponse.end)
	}
	list := parseJSONOrPython(text).Items()
	if len(list) != len(r.open) {
		return whole
	}
	pieces := make([]hermesPiece, len(list))
	for i, v := range list {
		pieces[i] = hermesPiece{tag: hermesResponse, body: v.Literal()}
	}
	return pieces
}

// result reads a tool's output, which Hermes wraps in an object with the tool's name.
func (r *shareGPTReader) result(text string) canonical.Block {
	v := parseJSONOrPython(text)
	if !r.isEnvelope(v) {
		return resultBlock("", "", r.withFiles(text), false)
	}
	content := r.withFiles(v.Any("content", "results").Literal())
	return resultBlock(v.Get("tool_call_id").Str(), v.Get("name").Str(), content, false)
}

// shareGPTMaxOpen is how many open calls are searched for a name, so that thousands of them take no quadratic time.
const shareGPTMaxOpen = 256

// isEnvelope tells the wrapping from a tool's own data, such as a file with a name and content.
func (r *shareGPTReader) isEnvelope(v *jsonx.Value) bool {
	hasOtherMember := slices.ContainsFunc(v.Members(), func(member *jsonx.Value) bool {
		return !slices.Contains([]string{"tool_call_id", "name", "content", "results"}, member.Name)
	})
	if hasOtherMember || v.Any("content", "results") == nil || hasAll(v, "content", "results") {
		return false
	}
	return v.Get("tool_call_id") != nil || r.openCall(func(call *canonical.Block) bool { return call.Name == v.Get("name").Str() }) >= 0
}

// openCall returns the index of the first open call that passes a test, or -1.
func (r *shareGPTReader) openCall(test func(*canonical.Block) bool) int {
	return slices.IndexFunc(r.open[:min(len(r.open), shareGPTMaxOpen)], test)
}

// pair closes the call that a result answers. Hermes Agent writes the call's id only in the result, so the call gets it.
func (r *shareGPTReader) pair(result *canonical.Block) {
	i := r.openCall(func(call *canonical.Block) bool {
		if call.RawID != "" && result.RawID != "" {
			return call.RawID == result.RawID
		}
		return result.Name == "" || call.Name == result.Name
	})
	if i < 0 {
		return
	}
	call := r.open[i]
	call.RawID = cmp.Or(call.RawID, result.RawID)
	result.RawID = call.RawID
	result.Name = call.Name
	copy(r.open[1:], r.open[:i])
	r.open = r.open[1:]
}
