package oracle

import (
	"encoding/xml"
	"maps"
	"slices"
	"strconv"
)

type junitSuite struct {
	XMLName    xml.Name        `xml:"testsuite"`
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as a JUnit XML suite.
func (r *Report) JUnit() ([]byte, error) {
	const name = "specfirst"
	suite := junitSuite{Name: name, Tests: len(r.Verdicts), Failures: r.Failed}
	suite.Properties = []junitProperty{{"quarantined", strconv.Itoa(r.Quarantined)}}
	for _, relaxation := range slices.Sorted(maps.Keys(r.Relaxed)) {
		suite.Properties = append(suite.Properties, junitProperty{"ignored " + string(relaxation), strconv.Itoa(r.Relaxed[relaxation])})
	}
	for _, gap := range slices.Sorted(maps.Keys(r.Unchecked)) {
		suite.Properties = append(suite.Properties, junitProperty{"unchecked " + string(gap), strconv.Itoa(r.Unchecked[gap])})
	}
	for _, v := range r.Verdicts {
		c := junitCase{Name: v.ID + " " + v.Command, Class: name, Seconds: strconv.FormatFloat(v.Took.Seconds(), 'f', 3, 64)}
		if !v.Passed() {
			c.Failure = &junitFailure{v.Differences[0].Summary(), v.Explain()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), data...), '\n'), err
}
