package provider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/internal/wire"
)

// importedSettings returns the settings of the request that was imported, and its format. Both are nil if there is none.
func (e *encoder) importedSettings() (*wire.Format, *jsonx.Value, error) {
	from := formats.Find(e.Setup.Format)
	if from == nil || len(e.Setup.Settings) == 0 {
		return nil, nil, nil
	}
	settings, err := jsonx.Parse(e.Setup.Settings)
	if err != nil || settings.Kind() != jsonx.Object {
		return nil, nil, fmt.Errorf("the stored settings are no JSON object: %.40q", e.Setup.Settings)
	}
	return from, settings, nil
}

// endsWithImport reports whether no turn has followed the imported request. Its tool choice
// and its wish for a stream were for that one request, not for all that follow it.
func (e *encoder) endsWithImport() bool { return len(e.Turns) > 0 && e.Turns[len(e.Turns)-1].Imported }

// inherit starts from the settings of a request that was imported in the target's format.
func (e *encoder) inherit(settings *jsonx.Value) {
	e.Settings = settings
	e.setModel()
	if len(e.portable.Schema) == 0 {
		e.fitInheritedSchema()
	}
	if e.Layout.Choice.Get(settings).Get(e.Tools.ChoiceOption).True() { // the ban outlasts the choice that holds it
		e.portable.ParallelCalls = cmp.Or(e.portable.ParallelCalls, new(false))
	}
	if !e.endsWithImport() {
		e.removeChoice(settings)
		settings.Delete("stream", "stream_options")
		e.merge(e.Layout.NoStream)
		return
	}
	hasOldChoice := e.Layout.OldChoice != "" && settings.Get(e.Layout.OldChoice) != nil
	if e.choice.Mode == wire.Unsaid && hasOldChoice && !e.OriginalIDs {
		e.choice = e.ChoiceIn(settings) // to be written in today's form, like the tools
	}
	if e.choice.Mode != wire.Unsaid {
		e.removeChoice(settings)
	}
}

func (e *encoder) removeChoice(settings *jsonx.Value) {
	e.Layout.Choice.Remove(settings)
	settings.Delete(e.Layout.OldChoice)
}

// translate takes the tool choice and the portable settings from a request that was imported in another format, and reports what it leaves out.
func (e *encoder) translate(from *wire.Format, settings *jsonx.Value) {
	e.translateChoice(from, settings)
	if state := from.Layout.HeldState(settings); state != nil {
		e.Notef(wire.ChangeNote, nil, "earlier turns are missing: they are held by the provider, under %s", state.Name)
	}

	if wire.MarkerIn(settings) != wire.NoMarker && e.takesMarkersOf(from.Name) { // it asks the provider to place them
		e.Cache = true
		e.RequestMarker = wire.MarkerIn(settings)
		settings.Delete(wire.MarkerOf(settings).Name)
	}
	whole := settings.Clone()
	e.portable = portable.Overlay(takePortable(from, settings), e.portable)
	translated := append([]wire.Path{from.Layout.Choice, from.Layout.Tools}, from.Layout.Limit...)
	for _, p := range translated {
		p.Remove(settings)
	}
	settings.Delete(from.Layout.Model[0], from.Layout.OldChoice)
	if names := namesLeft(settings, whole); len(names) > 0 {
		e.Notef(wire.ChangeSetting, nil, "settings of %s are left out: %s", from.Name, strings.Join(names, ", "))
	}
}

// namesLeft names the members that are left of an object. Of one that was taken in part, it names the rest.
func namesLeft(left, whole *jsonx.Value) []string {
	var names []string
	for _, member := range left.Members() {
		switch before := whole.Get(member.Name); {
		case member.Empty():
		case member.JSON() == before.JSON():
			names = append(names, member.Name)
		default:
			for _, inner := range namesLeft(member, before) {
				names = append(names, member.Name+"."+inner)
			}
		}
	}
	return names
}
