package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

// A thin wheel has thousands of small files, so those are deflated in memory, side by side, ahead of the writer.
const (
	maxAheadBytes = 4 << 20 // of one file
	maxAhead      = 16
)

// A packed is a member that is ready to be written. It has no header if it was left to the writer.
type packed struct {
	header    *zip.FileHeader
	data, sum []byte
	err       error
}

// addAll writes members in their order, and returns their rows of RECORD.
func (z *zipWriter) addAll(ctx context.Context, members []File) (rows [][]string, err error) {
	results := make([]chan packed, len(members))
	started := 0
	for i, f := range members {
		for ; started < min(i+maxAhead, len(members)); started++ {
			result, member := make(chan packed, 1), members[started]
			results[started] = result
			go func() { result <- z.pack(ctx, member) }()
		}
		row, err := z.addPacked(ctx, f, <-results[i])
		if err != nil {
			return nil, err
		}
		rows, results[i] = append(rows, row), nil
	}
	return rows, nil
}

func (z *zipWriter) pack(ctx context.Context, f File) (p packed) {
	p.err = f.Read(func(content *io.SectionReader) error {
		if f.Stored || content.Size() > maxAheadBytes {
			return nil
		}
		deflater := z.deflaters.Get().(*flate.Writer)
		defer z.deflaters.Put(deflater)
		var data bytes.Buffer
		deflater.Reset(&data)
		crc, hash := crc32.NewIEEE(), sha256.New()
		if err := copyAll(ctx, io.MultiWriter(deflater, crc, hash), content); err != nil {
			return err
		}
		err := deflater.Close()
		p.header, p.data, p.sum = z.header(f, content), data.Bytes(), hash.Sum(nil)
		p.header.CRC32, p.header.CompressedSize64 = crc.Sum32(), uint64(data.Len())
		return err
	})
	return p
}

func (z *zipWriter) addPacked(ctx context.Context, f File, p packed) (row []string, err error) {
	if p.err != nil {
		return nil, p.err
	}
	if p.header == nil {
		return z.addListed(ctx, f)
	}
	member, err := z.archive.CreateRaw(p.header)
	if err == nil {
		_, err = member.Write(p.data)
	}
	return recordRow(f.Name, p.sum, int64(p.header.UncompressedSize64)), err
}
