package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/internal/portable"
	"github.com/histstore/histstore/provider"
)

const storingSettings = "storing portable settings, or a setup for one request"

// settleSetup decides the model, and the setup that the answer is stored with. last is the conversation's.
func (x *export) settleSetup(s *snapshot, last *canonical.Setup, format provider.Format) error {
	given := canonical.Override{
		System: x.System, Tools: slices.Clone(x.Tools), MaxTokens: x.MaxTokens, Settings: portable.Clone(x.Settings), ForgetSettings: x.ForgetSettings,
	}
	if err := checkOverride(&given); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	setup := new(*cmp.Or(x.Setup, last, &canonical.Setup{}))
	x.req.Model = cmp.Or(x.Model, setup.Models[string(format)])
	switch then := x.repeated; {
	case then != nil && then.Once != nil:
		x.req.how.Once = new(overlay(*then.Once, given))
		if then.Format == string(format) {
			x.req.Model = cmp.Or(x.Model, then.Model)
		}
	case x.Once:
		x.req.how.Once = &given
	default:
		setup = overridden(setup, given, string(format), x.Model)
	}
	x.req.setup = setup
	if x.Once || !portable.IsZero(&setup.Portable) {
		return s.requireVersion2(storingSettings)
	}
	return nil
}

// sent returns the setup that the request was made with.
func (req *Request) sent() *canonical.Setup {
	if req.how.Once == nil {
		return req.setup
	}
	return overridden(req.setup, *req.how.Once, req.how.Format, req.how.Model)
}

// overridden returns a copy of a setup with what o replaces, and with the format's model unless that is empty.
func overridden(old *canonical.Setup, o canonical.Override, format, model string) *canonical.Setup {
	o = overlay(canonical.Override{System: old.System, Tools: old.Tools, MaxTokens: old.MaxTokens, Settings: old.Portable}, o)
	setup := *old
	setup.System = o.System
	setup.Tools = o.Tools
	setup.MaxTokens = o.MaxTokens
	setup.Portable = o.Settings
	if o.ForgetSettings {
		setup.Settings = nil
		setup.Format = ""
	}
	if model != "" {
		setup.Models = map[string]string{}
		maps.Copy(setup.Models, old.Models)
		setup.Models[format] = model
	}
	return &setup
}

// overlay returns old as newer changes it.
func overlay(old, newer canonical.Override) canonical.Override {
	o := old
	o.System = cmp.Or(newer.System, old.System)
	o.MaxTokens = cmp.Or(newer.MaxTokens, old.MaxTokens)
	o.Settings = portable.Overlay(old.Settings, newer.Settings)
	if newer.ForgetSettings {
		o.Settings = newer.Settings
		o.ForgetSettings = true
	}
	if newer.Tools != nil {
		o.Tools = newer.Tools
	}
	return o
}

func checkOverride(o *canonical.Override) error {
	for i, tool := range o.Tools {
		if tool.Name == "" && tool.Wire.Form == "" {
			return fmt.Errorf("tool %d has no name", i)
		}
		if len(tool.Parameters) > 0 && !json.Valid(tool.Parameters) {
			return fmt.Errorf("the parameters of tool %q are no JSON", tool.Name)
		}
	}
	return portable.Check(&o.Settings)
}
