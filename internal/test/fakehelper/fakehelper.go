// Package fakehelper is a GOCACHEPROG helper that can be told to misbehave. It shares no code with aotc's side of the protocol.
package fakehelper

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

type request struct {
	ID, BodySize       int
	Command            string
	ActionID, OutputID []byte
	body               []byte
}

type response struct {
	ID, Size      int
	KnownCommands []string `json:",omitempty"`
	Err, DiskPath string
	Miss          bool
	OutputID      []byte
}

// Latency is how long the modes "distant" and "slow" take over each request. The first has many under way at once.
const Latency = 200 * time.Millisecond

type helper struct {
	dir, mode string
	mu        sync.Mutex
}

// Main is the command, whose arguments are a folder and a mode. Each case below is a mode, and so is "good".
// It adds each request's command to the file "log" in the folder.
func Main() {
	h := &helper{dir: os.Args[1], mode: os.Args[2]}
	must(os.MkdirAll(h.dir, 0o700))
	h.greet()
	input := json.NewDecoder(os.Stdin)
	for count := 1; ; count++ {
		var r request
		err := input.Decode(&r)
		if errors.Is(err, io.EOF) {
			h.finish()
			return
		}
		if must(err); r.BodySize > 0 {
			must(input.Decode(&r.body))
		}
		switch {
		case h.mode == "distant":
			go func() { time.Sleep(Latency); h.answer(r) }()
			continue
		case h.mode == "slow":
			time.Sleep(Latency)
		case h.mode == "sluggish":
			time.Sleep(Latency / 10)
		case h.mode == "dies", h.mode == "dies-later" && count > 2:
			log.Fatal("out of luck")
		case h.mode == "hangs", h.mode == "hangs-on-"+r.Command:
			hang()
		case h.mode == "leaves" && r.Command == "close":
			return
		}
		h.answer(r)
	}
}

func (h *helper) greet() {
	knows := []string{"get", "put", "close"}
	switch h.mode {
	case "silent":
		hang()
	case "exits":
		log.Fatal("no credentials")
	case "chatters":
		fmt.Println("usage: helper [flags]")
	case "floods":
		for fmt.Print(`{"Err":"`); ; {
			fmt.Print(strings.Repeat("x", 1<<16))
		}
	case "orphans":
		child := exec.Command("sleep", "20")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		must(child.Start())
		os.Exit(3)
	case "ignorant":
		knows = nil
	case "read-only":
		knows = []string{"get"}
	case "write-only", "uploads-late":
		knows = []string{"put"}
	}
	must(json.NewEncoder(os.Stdout).Encode(response{KnownCommands: knows}))
	if h.mode == "deaf" {
		hang()
	}
}

func (h *helper) finish() {
	switch h.mode {
	case "lingers":
		hang()
	case "fails-at-last":
		log.Fatal("the upload failed")
	case "uploads-late":
		time.Sleep(Latency)
		must(os.WriteFile(filepath.Join(h.dir, "uploaded"), nil, 0o600))
	}
}

func (h *helper) answer(r request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	file, err := os.OpenFile(filepath.Join(h.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(err)
	_, err = fmt.Fprintln(file, r.Command)
	must(errors.Join(err, file.Close()))

	var a response
	switch {
	case h.mode == "refuses", h.mode == "refuses-"+r.Command:
		a.Err = "403 Forbidden\nand more"
	case r.Command == "get":
		a = h.get(r)
	case r.Command == "put":
		a = h.put(r)
	}
	if a.ID = r.ID; h.mode == "miscounts" {
		a.ID += 1000
	}
	must(json.NewEncoder(os.Stdout).Encode(a))
}

// put files a body under its hash, and as many helpers do, trusts a file that is there.
func (h *helper) put(r request) response {
	if sum := sha256.Sum256(r.body); len(r.body) != r.BodySize || len(r.ActionID) != len(sum) || !bytes.Equal(r.OutputID, sum[:]) {
		return response{Err: "the request breaks the protocol"}
	}
	path := h.path("body", r.OutputID)
	if _, err := os.Stat(path); err != nil {
		must(os.WriteFile(path, r.body, 0o600))
	}
	must(os.WriteFile(h.path("key", r.ActionID), r.OutputID, 0o600))
	return response{DiskPath: path}
}

func (h *helper) get(r request) response {
	id, err := os.ReadFile(h.path("key", r.ActionID))
	if err != nil {
		return response{Miss: true}
	}
	path := h.path("body", id)
	body, err := os.ReadFile(path)
	must(err)
	switch h.mode {
	case "flips":
		body[len(body)/2] ^= 1
		must(os.WriteFile(path, body, 0o600))
	case "truncates":
		must(os.WriteFile(path, body[:len(body)/2], 0o600))
	case "swaps":
		others, err := filepath.Glob(filepath.Join(h.dir, "body-*"))
		if must(err); path == others[0] {
			path = others[1]
		} else {
			path = others[0]
		}
	case "loses":
		path += "-lost"
	case "serves-a-device":
		path = "/dev/zero"
	}
	return response{DiskPath: path, OutputID: id, Size: len(body)}
}

func (h *helper) path(kind string, id []byte) string {
	return filepath.Join(h.dir, fmt.Sprintf("%s-%x", kind, id))
}

// hang outlasts any test, and still ends if aotc fails to kill it.
func hang() {
	time.Sleep(10 * time.Minute)
	os.Exit(1)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
