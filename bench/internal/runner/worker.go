package runner

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime/pprof"

	"github.com/mogica/mogica/bench/internal/suite"
	"github.com/mogica/mogica/internal/workspace"
)

// jobVariable holds a worker's job, as JSON.
const jobVariable = "MOGICA_BENCH_JOB"

type job struct {
	Suite, Profile string
	Settings       suite.Settings
}

// IsWorker reports whether Run started this process.
func IsWorker() bool { return os.Getenv(jobVariable) != "" }

// Work does a worker's job, and writes each result to standard output as JSON.
func Work(ctx context.Context) (err error) {
	var j job
	if err := json.Unmarshal([]byte(os.Getenv(jobVariable)), &j); err != nil {
		return err
	}
	if j.Profile != "" {
		file, failed := os.Create(j.Profile)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	results := json.NewEncoder(os.Stdout)
	for _, d := range suite.All() {
		if d.Name == j.Suite {
			failed := d.Run(ctx, j.Settings, func(r suite.Result) { err = errors.Join(err, results.Encode(r)) })
			err = errors.Join(err, failed)
		}
	}
	return err
}

// start runs the job in a worker, and hands over each result as it arrives.
func (j job) start(ctx context.Context, program string, v variant, emit func(suite.Result)) error {
	encoded, err := json.Marshal(j)
	if err != nil {
		return err
	}
	cmd := workspace.Command(ctx, program)
	cmd.Env = append(append(os.Environ(), v.environment()...), jobVariable+"="+string(encoded))
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	for results := json.NewDecoder(out); ; {
		var r suite.Result
		if err := results.Decode(&r); errors.Is(err, io.EOF) {
			return cmd.Wait()
		} else if err != nil {
			return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
		emit(r)
	}
}
