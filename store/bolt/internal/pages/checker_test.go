package pages

import "testing"

func locateIn(t *testing.T, file fileCopy, i int) *Cursor {
	at := inspect(t, file).LastCommit.Cursor()
	_, err := at.Locate(keyOf(i))
	check(t, err)
	return at
}

func TestCheckerLooksAtNeighboursOnlyForDeletion(t *testing.T) {
	s := newSample(t, deepCount)
	first := s.path(t, 0)[2]
	second := s.path(t, first.count)[2]
	_, valueStart, _ := second.span(1)
	file := s.copy()
	file.page(second.id)[valueStart-1]++

	check(t, new(Checker).CheckPut(locateIn(t, file, 0)))
	wantDamage(t, new(Checker).CheckDelete(locateIn(t, file, 0)), "key 1 of page")
	wantDamage(t, new(Checker).CheckPut(locateIn(t, file, first.count)), "key 1 of page")
}

func TestCheckerFindsASecondLink(t *testing.T) {
	s := newSample(t, deepCount)
	checkDeletion := func(file fileCopy) error {
		var k Checker
		check(t, k.CheckDelete(locateIn(t, file, 0)))
		return k.CheckLinks()
	}
	file := s.copy()
	check(t, checkDeletion(file))

	path := s.path(t, 0)
	lastLink := path[1]
	lastLink.index = lastLink.count - 2
	file.relink(lastLink, path[2].id)
	wantDamage(t, checkDeletion(file), "linked twice")
}
