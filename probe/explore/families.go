package explore

import (
	"github.com/specfirst/specfirst/probe/explore/internal/corpus"
)

// The families of signal. A weight says how likely such a signal is to mean code that no
// other probe checks. Those of 20 and more are what any suite must have.
var (
	newCode       = &corpus.Family{Weight: 40, Dense: true}              // an edge inside the program
	newRelation   = &corpus.Family{Weight: 12, Half: 20000, Dense: true} // below, equal or above, at a comparison
	newCount      = &corpus.Family{Weight: 2, Half: 3000, Dense: true}   // an edge, passed another number of times
	codeExposed   = &corpus.Family{Weight: 6, Half: 8000, Dense: true}   // rare code, in a call that prints something
	codeVaried    = &corpus.Family{Weight: 1.5, Half: 8000, Dense: true} // rare code, with another output
	commandWorks  = &corpus.Family{Weight: 60, Half: 200}
	flagWorks     = &corpus.Family{Weight: 30, Half: 600}
	valueWorks    = &corpus.Family{Weight: 8, Half: 800}  // a listed value of a flag, or a new shape of value
	flagsTogether = &corpus.Family{Weight: 4, Half: 1000} // two or three, each with an effect
	flagOnOutput  = &corpus.Family{Weight: 2, Half: 2000} // a flag, with a new shape of output or kind of data
	newError      = &corpus.Family{Weight: 30, Half: 150}
	errorContext  = &corpus.Family{Weight: 3, Half: 600}   // a known error, for another reason
	focused       = &corpus.Family{Weight: 10, Half: 3000} // a construct or a boundary that the input was made for
	constructs    = &corpus.Family{Weight: 2, Half: 2000}
	tokenPairs    = &corpus.Family{Weight: 2, Half: 1000} // neighbours in a text that was parsed
	wordWorks     = &corpus.Family{Weight: 8, Half: 600}  // a word in a text that was parsed
	wordOnOutput  = &corpus.Family{Weight: 2.5, Half: 2000}
	outputWord    = &corpus.Family{Weight: 4, Half: 150} // that the input does not have
	outputShape   = &corpus.Family{Weight: 1.5, Half: 500}
	fileChange    = &corpus.Family{Weight: 8, Half: 200}
	surrounding   = &corpus.Family{Weight: 25, Half: 100}
	surroundsFlag = &corpus.Family{Weight: 5, Half: 500}
	spelling      = &corpus.Family{Weight: 4, Half: 400} // another way to say the same
	newOutcome    = &corpus.Family{Weight: 0.6, Half: 5000}
)
