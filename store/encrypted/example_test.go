package encrypted_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/histstore/histstore/canonical"
	"github.com/histstore/histstore/history"
	"github.com/histstore/histstore/store"
	"github.com/histstore/histstore/store/encrypted"
	"github.com/histstore/histstore/store/memory"
)

// Destroying an owner's key erases that owner.
func Example() {
	ctx := context.Background()
	vault := map[string][]encrypted.Key{
		"":    {encrypted.NewKey()}, // the database's
		"ann": {encrypted.NewKey()},
	}
	s, err := encrypted.Open(ctx, memory.New(), func(_ context.Context, owner string) ([]encrypted.Key, error) {
		return vault[owner], nil
	})
	if err != nil {
		log.Fatal(err)
	}
	chat := history.New(s).ForOwner("ann").Conversation("support-42")
	if _, err := chat.Append(ctx, canonical.User("My card is 4111.")); err != nil {
		log.Fatal(err)
	}

	delete(vault, "ann")
	_, err = chat.Info(ctx)
	if locked, ok := errors.AsType[*store.KeyError](err); ok {
		fmt.Println(locked)
	}
	// Output: conversation "support-42" cannot be decrypted: no key was given for its owner "ann"
}
