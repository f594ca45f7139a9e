package golang

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/specfirst/specfirst/coverage"
)

// The formats of the files in GOCOVERDIR are laid down in internal/coverage of
// the Go distribution, which has no public reader. Calling "go tool covdata" for
// each run would take hundreds of times longer than reading them here.

var errFormat = errors.New("the Go coverage files are damaged, or of a version that this specfirst cannot read")

// A cursor reads a file of counters or metadata. After a read past the end it
// is bad, and gives zeros.
type cursor struct {
	data []byte
	at   int
	bad  bool
}

func (c *cursor) take(n int) []byte {
	c.bad = c.bad || n < 0 || c.at < 0 || n > len(c.data)-c.at
	if c.bad {
		return make([]byte, 8)
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

func (c *cursor) u32() int { return int(binary.LittleEndian.Uint32(c.take(4))) }
func (c *cursor) u64() int { return int(binary.LittleEndian.Uint64(c.take(8))) }

func (c *cursor) uleb() int {
	c.take(0)
	if c.bad {
		return 0
	}
	v, n := binary.Uvarint(c.data[c.at:])
	c.at, c.bad = c.at+max(n, 0), n <= 0 || v > 1<<32
	return int(v)
}

// header checks a file's magic number and version.
func (c *cursor) header(magic string) {
	if string(c.take(4)) != magic || c.u32() != 1 {
		c.bad = true
	}
}

// Read implements [coverage.Reader].
func (m *meta) Read(_ context.Context, counters coverage.Counters) (set coverage.Set, err error) {
	err = m.eachHit(counters, set.Add)
	return set, err
}

// Signals implements [coverage.Reader].
func (m *meta) Signals(counters coverage.Counters) (signals []uint32) {
	_ = m.eachHit(counters, func(block int) { signals = append(signals, uint32(block)) }) // what is lost signals nothing
	return signals
}

func (m *meta) eachHit(counters coverage.Counters, hit func(block int)) error {
	err := coverage.ErrLost
	for name, data := range counters {
		switch kind, _, _ := strings.Cut(name, "."); kind {
		case "covcounters":
			if err = nil; !readCounters(m, data, hit) {
				return errFormat
			}
		case "mapped":
			readMapped(m, name, data, hit)
			err = nil
		}
	}
	return err
}

// readCounters calls hit for each block whose counter is not zero.
func readCounters(m *meta, data []byte, hit func(block int)) (ok bool) {
	const uleb128 = 2
	c := cursor{data: data}
	c.header("\x00cwm")
	c.take(16) // the metadata's hash
	if c.take(8)[0] != uleb128 {
		return false
	}
	funcs := c.u64()
	c.take(c.u32() + c.u32()) // strings and arguments
	c.take(-c.at & 3)
	for ; funcs > 0 && !c.bad; funcs-- {
		n, pkg, fn := c.uleb(), c.uleb(), c.uleb()
		if pkg >= len(m.first) || fn >= len(m.first[pkg]) || m.first[pkg][fn]+n > len(m.Blocks) {
			return false
		}
		for i := range n {
			if c.uleb() != 0 {
				hit(m.first[pkg][fn] + i)
			}
		}
	}
	return !c.bad
}
