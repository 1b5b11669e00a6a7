package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/formats"
	"github.com/histstore/histstore/internal/jsonx"
	"github.com/histstore/histstore/internal/models"
	"github.com/histstore/histstore/internal/toolset"
)

// restoreCalls undoes in an answer's calls what an export did to their tools. req may be nil.
func (c *Conversation) restoreCalls(ctx context.Context, answer *canonical.Turn, req *Request, setup *canonical.Setup) error {
	if setup == nil || len(setup.Tools) == 0 || len(answer.Calls()) == 0 {
		return nil
	}
	asked := answer.Origin.Model
	if req != nil {
		asked = cmp.Or(req.how.Model, asked)
	}
	in := toolset.Input{Target: formats.Find(answer.Origin.Format), Tools: setup.Tools, Template: parseTemplate}
	in.Model = new(models.Lookup(asked))
	if in.Model.Line == "" {
		in.Model = &models.Traits{} // an alias may stand for one of the vendor's models
	}

	blocks, complete := restored(answer.Blocks, in)
	if !complete && mayLoadTools(setup) {
		var err error
		in.Loaded, err = c.loadedTools(ctx)
		if err != nil {
			return err
		}
		blocks, _ = restored(answer.Blocks, in)
	}
	answer.Blocks = blocks
	return nil
}

// restored returns blocks with their calls restored, and whether each is to a known tool.
func restored(blocks []canonical.Block, in toolset.Input) (_ []canonical.Block, complete bool) {
	tools := toolset.New(in)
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
