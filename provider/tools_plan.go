package provider

import (
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/toolset"
)

// A toolPlan is how the tools are sent. It is made before the history is adapted, whose calls must fit it.
type toolPlan struct {
	toolset.Set
	setup *canonical.Setup // that it was made from
	// given says that the caller has set the list of tools, so that those of the setup are not sent.
	given bool
	// onlyChosen says that the choice is kept to by leaving out or forbidding the other tools.
	onlyChosen bool
	// fitsCalls says that some calls need more than a legal name. Mostly none do, and none is looked up.
	fitsCalls bool
	// strict has the tools that are to be more or less strict than their forms say.
	strict map[*toolset.Tool]strictness
}

func (e *encoder) planTools() {
	e.tools.given = e.Layout.Tools.Get(e.GivenSettings()) != nil
	if !e.tools.given {
		e.crossToolMarkers()
		e.selectTools(e.loadedTools())
	}
}

// selectTools makes the plan, from the setup and the tools that the history defines.
func (e *encoder) selectTools(loaded []toolset.Loaded) {
	plan := &e.tools
	plan.setup = e.Setup
	plan.Set = toolset.New(toolset.Input{Target: e.Format, Model: &e.Traits, Tools: e.Setup.Tools, Loaded: loaded, Template: e.Template})
	if len(plan.All) == 0 {
		return
	}
	choice, source := e.wantedChoice()
	plan.onlyChosen = e.needsOnlyChosen(choice, source)
	plan.Select(toolset.Selection{Chosen: choice.Names(), OnlyChosen: plan.onlyChosen, Calls: e.calledTools})
	plan.fitsCalls = slices.ContainsFunc(plan.All, plan.ChangesCalls)
	e.planStrictness()
}

// loadedTools returns the tools that blocks of the history define.
func (e *encoder) loadedTools() []toolset.Loaded {
	if e.NoOpaque {
		return nil
	}
	var tools []toolset.Loaded
	for i := range e.Turns {
		t := &e.Turns[i]
		for j := range t.Blocks {
			b := &t.Blocks[j]
			if b.Wire.Item == "" || b.Kind != canonical.KindOpaque {
				continue
			}
			for _, tool := range toolset.LoadedBy(t.Origin.Format, b.Name, b.Wire.Item, e.Template) {
				tools = append(tools, toolset.Loaded{Tool: tool, Sent: e.Native(t) && !e.RefusesSearchBlock(t, b)})
			}
		}
	}
	return tools
}

// calledTools is [toolset.Selection.Calls].
func (e *encoder) calledTools() map[*toolset.Tool]bool {
	called := map[*toolset.Tool]bool{}
	for i := range e.Turns {
		t := &e.Turns[i]
		for j := range t.Blocks {
			if b := &t.Blocks[j]; b.Kind == canonical.KindCall {
				tool := e.toolOf(t, b)
				called[tool] = called[tool] || !e.Native(t)
			}
		}
	}
	return called
}
