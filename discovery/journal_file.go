package discovery

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/s2"
)

// A journal file is the header line, then frames: the size and the CRC-32 of
// the data, each as four bytes in little-endian order, then the data, which is
// whole events as one S2 block.
const (
	journalName     = "mapstage journal "
	journalHeader   = journalName + "1\n"
	frameHeaderSize = 8
)

type journalFile struct {
	path  string
	lock  *flock.Flock
	file  *os.File
	state *State
	size  int64 // of the header and the whole frames
	frame []byte
}

// openJournalFile locks and reads a journal, or makes an empty one. It changes no file.
func openJournalFile(path string) (*journalFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("journal %s is not a plain file", path)
	}
	j := &journalFile{path: path, state: new(State), lock: flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o644))}
	if locked, err := j.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("open journal: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("journal %s is in use by another map: wait for it, or name another file", path)
	}
	var err error
	if j.file, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
		err = j.load()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("journal %s: %w", path, err), j.close())
	}
	return j, nil
}

func (j *journalFile) load() error {
	in := bufio.NewReader(j.file)
	header, err := in.Peek(len(journalHeader))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case string(header) == journalHeader:
	case strings.HasPrefix(journalHeader, string(header)):
		return nil // empty, or torn in its first write
	case bytes.HasPrefix(header, []byte(journalName)):
		return errors.New("a newer mapstage wrote it: upgrade, or name another file")
	default:
		return errors.New("the file is not a journal: name another")
	}
	_, _ = in.Discard(len(header))
	j.size = int64(len(header))

	var frame bytes.Buffer
	var events []byte
	for {
		var head [frameHeaderSize]byte
		frame.Reset()
		if _, err = io.ReadFull(in, head[:]); err == nil {
			_, err = io.CopyN(&frame, in, int64(binary.LittleEndian.Uint32(head[:])))
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		if frame.Len() == 0 || crc32.ChecksumIEEE(frame.Bytes()) != binary.LittleEndian.Uint32(head[4:]) {
			return j.requireTornEnd(in)
		}
		if events, err = s2.Decode(events[:cap(events)], frame.Bytes()); err != nil {
			return err
		}
		if _, err := j.state.Apply(events); err != nil {
			return err
		}
		j.size += int64(frameHeaderSize + frame.Len())
	}
}

// requireTornEnd accepts a bad frame only as the last. After a power cut, zeros may follow it.
func (j *journalFile) requireTornEnd(in io.Reader) error {
	rest, err := io.ReadAll(in)
	if err == nil && len(bytes.Trim(rest, "\x00")) > 0 {
		return fmt.Errorf("it is damaged at byte %d: delete it to map afresh", j.size)
	}
	return err
}

// append writes events after the last whole frame.
func (j *journalFile) append(events []byte) error {
	if j.frame == nil {
		if err := j.file.Truncate(j.size); err != nil {
			return err
		}
	}
	data := s2.Encode(nil, events)
	j.frame = j.frame[:0]
	if j.size == 0 {
		j.frame = append(j.frame, journalHeader...)
	}
	j.frame = binary.LittleEndian.AppendUint32(j.frame, uint32(len(data)))
	j.frame = binary.LittleEndian.AppendUint32(j.frame, crc32.ChecksumIEEE(data))
	j.frame = append(j.frame, data...)
	written, err := j.file.WriteAt(j.frame, j.size)
	j.size += int64(written)
	return err
}

func (j *journalFile) close() error {
	var err error
	if j.file != nil {
		err = j.file.Close()
	}
	return errors.Join(err, j.lock.Close())
}
