// Package replay puts stored conversations to work.
//
//   - [Check] derives every call id again, and [Rebuild] does so into another database.
//   - [Steps] yields the request that led to each answer, for any provider.
//   - A [Recorder] stores what an SDK sends and receives; a [Player] stands in for the provider.
//   - A [Processor] folds turns into state that knows when it is stale. [Stats] is built on one.
//
// All of it rests on one invariant: ids are derived from stored facts, never
// random, so the same turns give the same ids and the same requests on every run.
package replay
