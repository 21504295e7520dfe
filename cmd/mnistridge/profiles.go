package main

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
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

func (p *profiles) record(path string, begin, end func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	p.stops = append(p.stops, func() error { return cmp.Or(end(f), f.Close()) })
	return begin(f)
}

func (p *profiles) stop() (err error) {
	for _, stop := range p.stops {
		err = cmp.Or(err, stop())
	}
	return err
}
