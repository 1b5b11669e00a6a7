package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/media"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/stored"
)

// Export is the state of one export, as far as hooks and the writer need it.
type Export struct {
	*Format  // the target
	Model    string
	Traits   models.Traits // of the model
	Models   models.Table  // for the models that made its turns
	Setup    *canonical.Setup
	Turns    []stored.Turn
	NoOpaque bool // as in [stored.Branch]

	Attachments media.Store // has the bytes of media that has only their hash

	OriginalIDs bool                       // what arrived in this format is to go back as it came
	Set         map[string]json.RawMessage // the caller's own top-level fields
	Settings    *jsonx.Value               // the request, less its messages
	// SettingsModel is the model that the request named, if the settings are inherited from one.
	SettingsModel string

	Cache bool // markers are to be placed
	// RequestMarker is that of a request in another format as a whole, which they stand for.
	RequestMarker Marker
	// ToolMarkers are those that tools are to get, by name, beside any in their own forms.
	ToolMarkers map[string]*Marker

	System   []Part // the leading system prompt, if the format keeps it apart
	Parts    []Part // the rest, in stored order
	Ordered  []Part // the same, in wire order
	Outputs  []Part // the content of the results
	Calls    []Call
	Messages []Message

	Report []Change
	Size   int // in bytes, a little more than the messages need

	Templates Templates
	Unsettled []int // seqs: see [Export.Unsettle]

	lastImportedUser *stored.Turn // nil until it is looked for
}

// Template returns a stored template, parsed. It is nil if text is empty or no template.
func (x *Export) Template(text string) *jsonx.Template {
	if text == "" {
		return nil
	}
	return x.Templates.get(text)
}

// Unsettle keeps a turn, which may be nil, out of the cache of exports. A rule calls it for a turn that it finds
// by looking back from the end of the history, as the next export must be able to find it again.
func (x *Export) Unsettle(t *stored.Turn) {
	if t != nil {
		x.Unsettled = append(x.Unsettled, t.Seq)
	}
}

// Native reports whether a turn arrived in the target's format.
func (x *Export) Native(t *stored.Turn) bool { return t != nil && t.Origin.Format == x.Name }

// AsSent reports whether a turn is to keep the shape that it arrived in, wherever that is legal.
func (x *Export) AsSent(t *stored.Turn) bool { return x.OriginalIDs && x.Native(t) }

// SameModel reports whether no other model is asked for than the one that made t.
func (x *Export) SameModel(t *stored.Turn) bool {
	if x.Model == "" || x.Model == MadeBy(t) {
		return true
	}
	// A response may name a dated version of the model that was asked for.
	version, ok := strings.CutPrefix(t.Origin.Model, x.Model)
	return ok && strings.Trim(version, "-0123456789") == ""
}

// SameVendor reports whether no other maker's model is asked for than the one that made t.
func (x *Export) SameVendor(t *stored.Turn) bool {
	made := MadeBy(t)
	return x.SameModel(t) || made == "" || x.Models.Vendor(made) == x.Models.Vendor(x.Model)
}

// UserFollowedInRequest reports whether the request that a turn came with had a user message after it.
func (x *Export) UserFollowedInRequest(t *stored.Turn) bool {
	if !t.Imported {
		return false
	}
	if x.lastImportedUser == nil {
		x.lastImportedUser = lastImportedUser(x.Turns)
		x.Unsettle(x.lastImportedUser)
	}
	return x.lastImportedUser.Seq > t.Seq
}

// lastImportedUser returns the last imported turn in which the user says something, or else a zero one.
func lastImportedUser(turns []stored.Turn) *stored.Turn {
	for i := len(turns) - 1; i >= 0; i-- {
		if t := &turns[i]; t.Role == canonical.RoleUser && t.Imported && slices.ContainsFunc(t.Blocks, saysSomething) {
			return t
		}
	}
	return &stored.Turn{}
}

func saysSomething(b stored.Block) bool { return b.Kind != canonical.KindText || !b.Text.Blank() }

// MadeBy returns the model that a turn was asked of, or "" if that is unknown.
func MadeBy(t *stored.Turn) string {
	switch {
	case t.Request != nil:
		return cmp.Or(t.Request.Model, t.Origin.Model)
	case t.Origin.Model == "" && t.Setup != nil:
		return t.Setup.Models[t.Origin.Format]
	}
	return t.Origin.Model
}

// MayHaveLostSignature reports whether a turn was cut off or altered, either of which takes signatures away.
func MayHaveLostSignature(t *stored.Turn) bool { return t.Partial || t.Altered }

// Thinking returns the request's setting for thinking, or nil.
func (x *Export) Thinking() *jsonx.Value { return x.Layout.Thinking.Get(x.Settings) }

// Inside returns the content of a result.
func (x *Export) Inside(result *Part) []Part { return x.Outputs[result.First:result.End] }
