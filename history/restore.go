package history

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/events"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/toolset"
)

// A restorer undoes in the calls of one answer what an export did to their tools.
type restorer struct {
	setup *canonical.Setup // may be nil
	asked string           // the model, if the request is known
	load  func() ([]toolset.Loaded, error)

	tools  *toolset.Set // nil until there is a call
	loaded bool         // tools has those that the history defines
}

// newRestorer returns the restorer for an answer to req, which may be nil.
func (c *Conversation) newRestorer(ctx context.Context, req *Request, setup *canonical.Setup) *restorer {
	r := &restorer{setup: setup}
	r.load = sync.OnceValues(func() ([]toolset.Loaded, error) { return c.loadedTools(ctx) })
	if req != nil {
		r.asked = req.how.Model
	}
	return r
}

func (r *restorer) hasTools() bool { return r.setup != nil && len(r.setup.Tools) > 0 }

// RestoreStart takes the setup's model for the one that answers, if the request is not known.
func (r *restorer) RestoreStart(format string, call *canonical.Block) events.Filter {
	if !r.hasTools() {
		return nil
	}
	if r.tools == nil {
		r.useTools(format, r.setup.Models[format])
	}
	filter, known := r.tools.RestoreStart(call)
	if !known && r.addLoadedTools() == nil { // RestoreTurn reports the error
		filter, _ = r.tools.RestoreStart(call)
	}
	return filter
}

func (r *restorer) RestoreTurn(answer *canonical.Turn) error {
	if !r.hasTools() || len(answer.Calls()) == 0 {
		return nil
	}
	r.useTools(answer.Origin.Format, answer.Origin.Model)
	blocks, complete := restored(answer.Blocks, r.tools)
	if !complete {
		if err := r.addLoadedTools(); err != nil {
			return err
		}
		blocks, _ = restored(answer.Blocks, r.tools)
	}
	answer.Blocks = blocks
	return nil
}

// useTools takes the setup's tools as they are sent in a format to the model that was asked, or else to this one.
func (r *restorer) useTools(format, model string) {
	in := toolset.Input{Target: formats.Find(format), Tools: r.setup.Tools, Template: parseTemplate}
	in.Model = new(models.Lookup(cmp.Or(r.asked, model)))
	if in.Model.Line == "" {
		in.Model = &models.Traits{} // an alias may stand for one of the vendor's models
	}
	r.tools = new(toolset.New(in))
	r.loaded = false
}

// addLoadedTools adds the tools that the history defines. Finding them reads every turn.
func (r *restorer) addLoadedTools() error {
	if r.loaded || !mayLoadTools(r.setup) {
		return nil
	}
	loaded, err := r.load()
	if err != nil {
		return err
	}
	in := r.tools.Input
	in.Loaded = loaded
	r.tools = new(toolset.New(in))
	r.loaded = true
	return nil
}

// restored returns blocks with their calls restored, and whether each is to a known tool.
func restored(blocks []canonical.Block, tools *toolset.Set) (_ []canonical.Block, complete bool) {
	blocks = slices.Clone(blocks)
	complete = true
	for i := range blocks {
		if blocks[i].Kind == canonical.KindCall && !tools.Restore(&blocks[i]) {
			complete = false
		}
	}
	return blocks, complete
}

// mayLoadTools reports whether the tools were declared in a format whose history can define more.
func mayLoadTools(setup *canonical.Setup) bool {
	from := formats.Find(setup.Tools[0].Format)
	return from != nil && len(from.Tools.LoadedBy) > 0
}

// loadedTools returns the tools that the live branch defines.
func (c *Conversation) loadedTools(ctx context.Context) ([]toolset.Loaded, error) {
	var tools []toolset.Loaded
	for t, err := range c.Turns(ctx, TurnsOptions{SkipAttachments: true}) {
		if err != nil {
			return nil, err
		}
		for _, b := range t.Blocks {
			for _, tool := range toolset.LoadedBy(t.Origin.Format, b.Name, b.Wire.Item, parseTemplate) {
				tools = append(tools, toolset.Loaded{Tool: tool})
			}
		}
	}
	return tools, nil
}

func parseTemplate(text string) *jsonx.Template {
	template, _ := jsonx.ParseTemplate(text) // nil if there is none
	return template
}
