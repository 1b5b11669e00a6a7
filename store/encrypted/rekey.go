package encrypted

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/histstore/histstore/internal/errkind"
	"github.com/histstore/histstore/internal/record"
	"github.com/histstore/histstore/store"
)

// Rekey wraps every data key in s anew, with the first of its owner's keys. The other
// keys are the old ones. If s is plain, Rekey encrypts it. s is the back end itself, not a
// result of [Open]. It returns how many conversations it changed, also with an error.
//
// Each conversation has a commit of its own. So a program that has the same keys can go on
// meanwhile, and if Rekey is stopped, nothing is lost: call it again to do the rest. A conversation
// that is too damaged, or whose key is gone, is passed over, and its error is returned at the end.
//
// Last it calls Compact, if s has that method as bbolt and Postgres do, so that no plain value and
// no data key under an old key stays in the space that was freed. Other programs wait for that.
func Rekey(ctx context.Context, s store.Store, keys Keys) (conversations int, err error) {
	if _, wrapped := s.(*wrapper); wrapped {
		return 0, errors.New("rekey needs the back end itself, not the store that encrypts it")
	}
	r := rekeyer{wrapper: &wrapper{inner: s, keys: keys}}
	if err := r.update(ctx, store.All, (*tx).rekeyDatabase); err != nil {
		return 0, err
	}
	err = r.conversations(ctx)
	if err == nil && !r.plainLeft {
		err = r.update(ctx, store.All, (*tx).notePlainGone)
	}
	if err == nil {
		err = compact(ctx, s)
	}
	return r.changed, errors.Join(append(r.passedOver, err)...)
}

type rekeyer struct {
	*wrapper
	changed    int
	passedOver []error
	plainLeft  bool // one that was passed over is still plain
}

// conversations rekeys each conversation. It finds them by their own keys, so that one which an index has lost is not left plain.
func (r *rekeyer) conversations(ctx context.Context) error {
	for rest := allConversations(); ; {
		var key []byte
		err := r.view(ctx, func(t *tx) (err error) {
			key, err = t.firstKey(rest)
			return err
		})
		if key == nil {
			return err
		}
		id, _, _ := record.SplitKey(key)
		if err := r.conversation(ctx, id); err != nil {
			return err
		}
		rest.From = record.Everything(id).To
	}
}

func (r *rekeyer) conversation(ctx context.Context, id string) error {
	var changed, plain bool
	err := r.update(ctx, id, func(t *tx) ([]store.Entry, error) {
		entries, err := t.rekeyConversation(id)
		changed = len(entries) > 0
		plain = t.lookUp(id).plain
		return entries, err
	})
	switch {
	case errkind.IsDamage(err) || errkind.IsLocked(err):
		r.passedOver = append(r.passedOver, err)
		r.plainLeft = r.plainLeft || plain
	case err != nil:
		return err
	case changed:
		r.changed++
	}
	return nil
}

// rekeyDatabase comes first, so that from then on no program begins a conversation with old keys, or with none.
func (t *tx) rekeyDatabase() ([]store.Entry, error) {
	k, err := t.databaseKey()
	if err != nil {
		return nil, err
	}
	if k != nil {
		return t.storeDatabaseKey(k)
	}
	wasEncrypted, err := t.checkOtherDataKeys()
	if err := cmp.Or(err, t.checkVersion()); err != nil {
		return nil, err
	}
	k = newDataKey(record.Global, "")
	k.flags = record.PlainLeft
	entries, err := t.storeDatabaseKey(k)
	if wasEncrypted || err != nil {
		return entries, err
	}
	sealed, err := t.encrypt(k)
	return append(entries, sealed...), err
}

func (t *tx) notePlainGone() ([]store.Entry, error) {
	k, err := t.databaseKey()
	if k == nil || k.flags&record.PlainLeft == 0 {
		return nil, err
	}
	k.flags &^= record.PlainLeft
	return t.storeDatabaseKey(k)
}

func (t *tx) rekeyConversation(id string) ([]store.Entry, error) {
	found := t.lookUp(id)
	if found.err != nil {
		return nil, found.err
	}
	if found.key != nil {
		return t.rewrap(found.key)
	}
	first, err := t.firstKey(record.Everything(id))
	if first == nil { // it has been deleted meanwhile
		return nil, err
	}
	header, err := t.inner.Get(record.HeaderKey(id))
	switch {
	case err != nil:
		return nil, err
	case !found.plain || record.IsSealed(header):
		return nil, errLostDataKey(id)
	}
	k := newDataKey(id, record.OwnerOf(header))
	entries, err := t.storeDataKey(k)
	if err != nil {
		return nil, err
	}
	sealed, err := t.encrypt(k)
	return append(entries, sealed...), err
}

// rewrap writes nothing if both copies of k are there, and are wrapped by the first key.
func (t *tx) rewrap(k *dataKey) ([]store.Entry, error) {
	if err := t.compareCopies(k); err != nil || !k.outdated && !k.spoiled {
		return nil, err
	}
	header, err := t.Get(record.HeaderKey(k.id))
	if errkind.IsDamage(err) { // with the table's copy alone, a later mend can open it under the new keys
		return t.storeDataKey(k)
	}
	if err != nil {
		return nil, err
	}
	entries, err := t.storeDataKey(k)
	return append(entries, k.sealEntry(store.Entry{Key: record.HeaderKey(k.id), Value: header})), err
}

// encrypt returns the writes that seal all plain entries of the conversation that k is for.
func (t *tx) encrypt(k *dataKey) (entries []store.Entry, err error) {
	err = t.inner.Scan(record.Everything(k.id), func(key, value []byte) bool {
		if isOwn(key) || staysPlain(key, value) {
			return true
		}
		if hasHash(key) {
			entries = append(entries, store.Entry{Key: key})
		}
		entries = append(entries, k.sealEntry(store.Entry{Key: key, Value: value}))
		return true
	})
	return entries, err
}

func compact(ctx context.Context, s store.Store) error {
	compacter, ok := s.(interface {
		Compact(context.Context) (before, after int64, err error)
	})
	if !ok {
		return nil
	}
	if _, _, err := compacter.Compact(ctx); err != nil {
		return fmt.Errorf("old values may remain in free space: %w", err)
	}
	return nil
}
