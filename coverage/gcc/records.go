package gcc

import (
	"encoding/binary"
	"iter"
	"strings"
)

// The tags of the records that are read here. gcc's gcov-io.h describes its files: the notes
// (.gcno) that the compiler writes, and the counts (.gcda) that a run does.
const (
	functionTag = 0x01000000
	blocksTag   = 0x01410000
	arcsTag     = 0x01430000
	linesTag    = 0x01450000
	countsTag   = 0x01a10000
)

// A cursor reads such a file, or one record. Past the end it gives zeros.
type cursor struct {
	data []byte
	unit int // the bytes in one of a length
}

// open returns a cursor after the part of the header that both kinds of file have.
func open(data []byte) *cursor {
	c := &cursor{data, 4}
	version := c.take(12)
	// From gcc 12 on, lengths are in bytes and the header has a checksum.
	if len(version) == 12 && version[7] >= 'A' && int(version[7]-'A')*10+int(version[6]-'0') >= 12 {
		c.unit = 1
		c.word()
	}
	return c
}

func (c *cursor) take(n int) []byte {
	taken := c.data[:min(max(n, 0), len(c.data))]
	c.data = c.data[len(taken):]
	return taken
}

func (c *cursor) word() int {
	if b := c.take(4); len(b) == 4 {
		return int(int32(binary.LittleEndian.Uint32(b)))
	}
	return 0
}

func (c *cursor) text() string { return strings.TrimRight(string(c.take(c.unit*c.word())), "\x00") }

// records yields the tag and the content of each record. One of counts that are all zero has a
// negative length, and no content.
func (c *cursor) records() iter.Seq2[int, *cursor] {
	return func(yield func(int, *cursor) bool) {
		for len(c.data) > 0 {
			if tag := c.word(); !yield(tag, &cursor{c.take(c.unit * c.word()), c.unit}) {
				return
			}
		}
	}
}
