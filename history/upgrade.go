package history

import (
	"context"

	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/migrations/schema"
	"github.com/histstore/histstore/store"
)

// UpgradeOptions are the choices of [History.Upgrade].
type UpgradeOptions struct {
	DryRun bool // only say what would change
}

// Upgraded is the outcome of an upgrade.
type Upgraded struct {
	From          int `json:"from"`          // the format version that the database had
	To            int `json:"to"`            // the one that it has now
	Conversations int `json:"conversations"` // how many this run changed
}

// Upgrade brings the database to the current format version. Nothing else does, and
// there is no way back: release 1.0.0 can no longer use the database.
//
// It sets the version, and then upgrades one conversation at a time, each in commits of
// its own. The database is fully usable meanwhile, and also if Upgrade is stopped or
// killed: call it again to do the rest. A conversation that is damaged or needs a newer
// histstore is passed over, and its error is returned at the end. With an error, the
// count is of what was done.
//
// Whatever the version was, it also moves attachments out of the turns that hold them,
// and stores each conversation's [Info.Prompt].
func (h *History) Upgrade(ctx context.Context, opts UpgradeOptions) (Upgraded, error) {
	return h.upgrade(ctx, opts, upgradeSteps)
}

// An upgradeStep is one change that an upgrade makes to every conversation. It runs in
// every upgrade, also of a database that has the current version, so it must find out
// from the conversation whether there is work left, and write nothing if there is none.
//
// A step does as much as fits in memory and in one commit, and leaves the conversation
// sound. It returns the seq to go on from in its next call, or zero if it is done. The
// first call is from seq 1.
type upgradeStep func(w *writer, from int) (next int, err error)

var upgradeSteps = []upgradeStep{addVersionMark, moveAttachmentsOut, addPrompt}

func addVersionMark(w *writer, _ int) (int, error) {
	key := record.VersionMarkKey(w.id)
	mark, err := w.Get(key)
	if mark == nil && err == nil {
		w.putEmpty(key)
	}
	return 0, err
}

// moveAttachmentsOut rewrites the turns of one page that have attachments inside them.
func moveAttachmentsOut(w *writer, from int) (int, error) {
	page, next, err := w.pageToUpgrade(from)
	if err != nil {
		return 0, err
	}
	var splitter record.Splitter
	for i := range page {
		t := &page[i]
		if !splitter.FindsAny(t.Blocks) {
			continue
		}
		if _, err := w.rewriteTurn(t, &splitter); err != nil {
			return 0, err
		}
	}
	return next, nil
}

// pageToUpgrade returns a page of turns, and the seq of the turn after it, or zero if there is none.
func (s *snapshot) pageToUpgrade(from int) (page []record.Turn, next int, err error) {
	page, err = s.page(span{from, s.header.Last}, false)
	if from+len(page) <= s.header.Last {
		next = from + len(page)
	}
	return page, next, err
}

func (h *History) upgrade(ctx context.Context, opts UpgradeOptions, steps []upgradeStep) (Upgraded, error) {
	if err := h.checkWhole("upgrade"); err != nil {
		return Upgraded{}, err
	}
	from, err := h.raiseVersion(ctx, opts)
	if err != nil {
		return Upgraded{}, err
	}
	done := Upgraded{From: from, To: record.CurrentVersion}
	err = h.each(ctx, func(c *Conversation) error {
		u := &upgrader{Conversation: c, UpgradeOptions: opts}
		err := u.run(ctx, steps)
		if u.changed {
			done.Conversations++
		}
		return err
	})
	return done, err
}

// raiseVersion sets the current version, and returns the one before. It comes first, and
// is serial with every other update, so that no older program writes once a step has run.
func (h *History) raiseVersion(ctx context.Context, opts UpgradeOptions) (from int, err error) {
	raise := func(t *tx) (err error) {
		from, err = t.version()
		switch {
		case err != nil:
			return err
		case from > record.CurrentVersion:
			return &schema.VersionError{Found: from, Supported: record.CurrentVersion}
		case from < record.CurrentVersion:
			t.entries = append(t.entries, record.VersionEntry(record.CurrentVersion))
		}
		return nil
	}
	if opts.DryRun {
		err = h.read(ctx, raise)
	} else {
		err = h.commit(ctx, store.All, raise)
	}
	return from, err
}

// An upgrader upgrades one conversation.
type upgrader struct {
	*Conversation
	UpgradeOptions
	changed bool
}

func (u *upgrader) run(ctx context.Context, steps []upgradeStep) error {
	for _, step := range steps {
		for from := 1; from != 0; {
			next, err := u.call(ctx, step, from)
			if err != nil {
				return err
			}
			from = next
		}
	}
	return nil
}

// call tries a step on a snapshot first, so that one with nothing to do holds up no writer.
func (u *upgrader) call(ctx context.Context, step upgradeStep, from int) (next int, err error) {
	var writes bool
	try := func(w *writer) (err error) {
		next, err = step(w, from)
		writes = w.dirty || len(w.entries) > 0
		return err
	}
	err = u.rehearse(ctx, try)
	if err == nil && writes && !u.DryRun {
		err = u.change(ctx, func(w *writer) error {
			// A backup of version 1 may have been put in the database's place since.
			if err := w.requireVersion2("upgrade a conversation"); err != nil {
				return err
			}
			return try(w)
		})
	}
	if err == nil && writes {
		u.changed = true
	}
	return next, err
}
