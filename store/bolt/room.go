package bolt

// growthStep keeps a file's unused tail under two percent. A journal that grows will go on.
func growthStep(size int64, j journal) int { return max(int(min(size/64, 16<<20)), 256<<10, j.size) }

var zeros [256 << 10]byte

// prepareRoom writes zeros ahead of the pages in use, after a commit that took few new ones.
// bbolt grows a file by a hole, and a sync that must also allocate blocks is half as slow again.
// It is the writer's to call, and takes the end of the pages before that commit.
func (f *file) prepareRoom(before int64) {
	m, err := f.lastMeta()
	end := int64(m.highWater * m.pageSize)
	if err != nil || end == before || end < f.prepared || end-before > int64(len(zeros)/4) {
		return
	}
	if info, err := f.os.Stat(); err == nil && info.Size() > end {
		n, _ := f.os.WriteAt(zeros[:min(int64(len(zeros)), info.Size()-end)], end) // it is only an aid
		f.prepared = end + int64(n)
	}
}
