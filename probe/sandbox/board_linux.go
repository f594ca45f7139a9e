package sandbox

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"golang.org/x/sys/unix"
)

// boardVariable tells a search build the number of the board's descriptor. If a comma follows,
// the next descriptor is the socket of a [forkServer].
const boardVariable = "SPECFIRST_SEARCH"

// The layout of a board, in bytes. The runtimes in coverage/search have the same numbers.
const (
	// Words of 32 bits.
	atLogged    = 0  // how many comparisons are in the log
	atCompare   = 4  // 1 if they are wanted
	atFault     = 8  // see [Inside.Fault]
	atFirstEdge = 12 // from atEdges; set by the program
	atEdgeCount = 16 // set by the program
	atUmask     = 20
	atWords     = 24 // in the request

	atRequest   = 4 << 10  // the folder and each argument, with a NUL after each
	atRelations = 64 << 10 // for each place of comparison, a bit for each level
	atLog       = 96 << 10
	atLogTable  = 240 << 10 // in which the program notes what it has logged
	atEdges     = 256 << 10 // a counter for each
	boardSize   = atEdges + edgePlaces + 128<<10

	// An entry of the log has the place as a word, then a byte each for the size, for whether
	// A is constant, and for the lengths of A and B, and then those two.
	operandBytes = 32
	entryBytes   = 8 + 2*operandBytes
	mostLogged   = (atLogTable - atLog) / entryBytes
)

// A board is the memory that a worker shares with a search build. The program can write
// anything there, so nothing read from it is trusted.
type board struct {
	fd  int
	mem []byte

	program string
	sent    []uint16 // how often each of that program's signals was reported
}

func newBoard() (b *board, err error) {
	b = &board{}
	if b.fd, err = unix.MemfdCreate("board", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING); err != nil {
		return nil, err
	}
	if err := unix.Ftruncate(b.fd, boardSize); err != nil {
		return nil, err
	}
	// If the program could shrink it, reading it would crash the worker.
	if _, err := unix.FcntlInt(uintptr(b.fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW); err != nil {
		return nil, err
	}
	b.mem, err = unix.Mmap(b.fd, 0, boardSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return b, err
}

func (b *board) word(at int) int { return int(binary.LittleEndian.Uint32(b.mem[at:])) }

func (b *board) set(at, value int) { binary.LittleEndian.PutUint32(b.mem[at:], uint32(value)) }

// prepare tells the program what a job wants.
func (b *board) prepare(job *Job) {
	b.set(atFault, job.Inside.Fault)
	b.set(atLogged, 0)
	if b.set(atCompare, 0); job.Inside.Compare {
		b.set(atCompare, 1)
		clear(b.mem[atLogTable:atEdges])
	}
	if program := strings.Join(job.Program.Command, " "); job.Inside.Enough > 0 && program != b.program {
		b.program, b.sent = program, make([]uint16, Signals)
	}
}

// request writes a call for a forked program, and reports whether it fits.
func (b *board) request(dir string, args []string, umask int) bool {
	text := dir + "\x00"
	for _, arg := range args {
		text += arg + "\x00"
	}
	b.set(atUmask, umask)
	b.set(atWords, 1+len(args))
	return copy(b.mem[atRequest:atRelations], text) == len(text) && strings.Count(text, "\x00") == 1+len(args)
}

// takeSignals returns what the program has done, and clears that for the next job.
func (b *board) takeSignals(enough uint16) (signals []Signal) {
	add := func(place, level int) {
		s := Signal(place<<levelBits | level)
		if enough > 0 {
			if b.sent[s] >= enough {
				return
			}
			b.sent[s]++
		}
		signals = append(signals, s)
	}
	edges := b.mem[min(atEdges+b.word(atFirstEdge), boardSize):]
	takeNonZero(edges[:min(b.word(atEdgeCount), edgePlaces, len(edges))], func(edge int, count byte) {
		add(edge, roughly(count))
	})
	takeNonZero(b.mem[atRelations:atLog], func(place int, levels byte) {
		for _, level := range []int{Below, Equal, Above} {
			if levels&(1<<level) != 0 {
				add(edgePlaces+place, level)
			}
		}
	})
	return signals
}

// roughly returns the level of a count that is not zero.
func roughly(count byte) int {
	switch {
	case count <= 3:
		return int(count) - 1
	case count < 64:
		return bits.Len8(count)
	}
	return bits.Len8(count) - 1
}

// takeNonZero calls f for each byte that is not zero, and clears it.
func takeNonZero(mem []byte, f func(at int, value byte)) {
	for from := 0; from < len(mem); from += 8 {
		if from+8 <= len(mem) && binary.LittleEndian.Uint64(mem[from:]) == 0 {
			continue
		}
		for at := from; at < min(from+8, len(mem)); at++ {
			if value := mem[at]; value != 0 {
				mem[at] = 0
				f(at, value)
			}
		}
	}
}

func (b *board) comparisons() (all []Comparison) {
	for i := range min(b.word(atLogged), mostLogged) {
		at := atLog + i*entryBytes
		e := b.mem[at : at+entryBytes]
		all = append(all, Comparison{
			Equal: Signal((edgePlaces+b.word(at)%comparisonPlaces)<<levelBits | Equal), Size: int(min(e[4], 8)), Constant: e[5] != 0,
			A: string(e[8:][:min(e[6], operandBytes)]), B: string(e[8+operandBytes:][:min(e[7], operandBytes)]),
		})
	}
	return all
}
