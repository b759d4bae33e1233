package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/aotc/aotc/examples/service/model/modelgen"
	"github.com/aotc/aotc/frontend/opt"
	"github.com/aotc/aotc/runtime/native"
)

const (
	maxBody    = 16 << 20
	clientLeft = 499 // a status that only the log sees
)

type service struct {
	// A Call keeps its scratch memory for its next fit. Having a fixed number bounds the whole.
	idle     chan *modelgen.FitCall
	patience time.Duration // for each of reading the body, fitting, and writing the answer
	log      *slog.Logger
}

func newService(calls int, patience time.Duration, log *slog.Logger) *service {
	s := &service{make(chan *modelgen.FitCall, calls), patience, log}
	for range calls {
		s.idle <- new(modelgen.FitCall)
	}
	return s
}

type answer struct {
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	Loss    float64   `json:"loss"`
	Steps   int64     `json:"steps"`
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a, status, err := s.fit(w, r)
	var reply any = a
	if err != nil {
		reply = map[string]string{"error": err.Error()}
	}
	s.log.Info("fit", "status", status, "error", err)
	w.Header().Set("Content-Type", "application/json")
	// These fail only if the client has left.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.patience))
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *service) fit(w http.ResponseWriter, r *http.Request) (_ *answer, status int, _ error) {
	// Waiting comes first, so that requests in the queue hold no bodies.
	call := <-s.idle
	defer func() { s.idle <- call }()

	// Once the body has been read to its end, net/http cancels the context if the client leaves.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.patience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the body has more than %d MiB", maxBody>>20)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, http.StatusRequestTimeout, fmt.Errorf("the body took more than %v to come", s.patience)
	} else if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	x, y, err := parse(body)
	if err != nil {
		return nil, http.StatusBadRequest, err
	}

	ctx, cancel := context.WithTimeout(r.Context(), s.patience)
	defer cancel()
	switch err := call.Run(ctx, x, y); {
	case errors.Is(err, context.Canceled):
		return nil, clientLeft, err
	case errors.Is(err, context.DeadlineExceeded):
		return nil, http.StatusUnprocessableEntity, fmt.Errorf("the fit took more than %v; send fewer rows or columns", s.patience)
	case errors.Is(err, native.ErrMemoryLimit):
		return nil, http.StatusRequestEntityTooLarge, err
	case err != nil: // sizes that disagree, or one of the model's assertions
		return nil, http.StatusUnprocessableEntity, err
	}
	// A fit that has converged is finite, as JSON needs it to be.
	fit := call.Result
	if !fit.Converged {
		return nil, http.StatusUnprocessableEntity, fmt.Errorf("the fit stopped because %s; scale the columns of x to about 1", stopped[fit.Status])
	}
	// The weights are copied, since the Call's next fit may overwrite them.
	return &answer{slices.Clone(fit.X.Weights), fit.X.Bias, fit.Value, fit.Iters}, http.StatusOK, nil
}

// stopped explains each status of the solver but opt.Converged.
var stopped = [...]string{
	opt.IterationLimit: "it ran out of steps",
	opt.Stalled:        "it could make no progress",
	opt.NotFinite:      "the loss or its gradient is not finite",
}
