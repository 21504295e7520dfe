package main

import (
	"bytes"
	"cmp"
	"io"
	"runtime"
	"runtime/pprof"
	"runtime/trace"

	"github.com/mnistridge/mnistridge/internal/atomicfile"
)

// profiles writes the files that the profile flags name.
type profiles struct {
	cpuPath, memoryPath, tracePath string
	stops                          []func() error
}

func (p *profiles) start() error {
	return cmp.Or(
		p.record(p.cpuPath, pprof.StartCPUProfile, func(io.Writer) error { pprof.StopCPUProfile(); return nil }),
		p.record(p.tracePath, trace.Start, func(io.Writer) error { trace.Stop(); return nil }),
		p.record(p.memoryPath, func(io.Writer) error { return nil }, func(w io.Writer) error {
			runtime.GC() // the profile is as of the last collection
			return pprof.Lookup("allocs").WriteTo(w, 0)
		}),
	)
}

// record keeps a profile in memory until it is whole, so that a run that is
// cut short leaves no part of one.
func (p *profiles) record(path string, begin, end func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var profile bytes.Buffer
	p.stops = append(p.stops, func() error {
		if err := end(&profile); err != nil {
			return err
		}
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := profile.WriteTo(w)
			return err
		})
	})
	return begin(&profile)
}

func (p *profiles) stop() (err error) {
	for _, stop := range p.stops {
		err = cmp.Or(err, stop())
	}
	return err
}
