package lang

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"

	"github.com/specfirst/specfirst/probe"
)

const content = "Hello, world\nthe quick brown fox\nthe quick brown dog\n"

// binaryFormats returns languages that have one valid sample each, and no grammar. The
// encoders write to memory, so they cannot fail.
func binaryFormats() []*Language {
	format := func(name, endings, hints string, write func(io.Writer)) *Language {
		var b bytes.Buffer
		write(&b)
		return &Language{Name: name, Roles: []string{"data"}, Endings: strings.Fields(endings), Hints: strings.Fields(hints), Sample: b.String()}
	}
	finish := func(w io.WriteCloser, write func(io.Writer)) {
		write(w)
		_ = w.Close()
	}
	text := func(w io.Writer) { _, _ = io.WriteString(w, content) }
	picture := image.NewRGBA(image.Rect(0, 0, 6, 4))
	for i := range 24 {
		picture.Set(i%6, i/6, color.RGBA{uint8(i * 10), uint8(255 - i*9), uint8(i % 6 * 50), 255})
	}
	return []*Language{
		format("gzip", ".gz", "gzip gunzip", func(w io.Writer) { finish(gzip.NewWriter(w), text) }),
		format("zlib", ".zz", "zlib deflate", func(w io.Writer) { finish(zlib.NewWriter(w), text) }),
		format("tar", ".tar", "tar archive", writeTar),
		format("tgz", ".tgz", "tarball", func(w io.Writer) { finish(gzip.NewWriter(w), writeTar) }),
		format("zip", ".zip .jar", "zip unzip zipfile archive", writeZip),
		format("png", ".png", "png image images", func(w io.Writer) { _ = png.Encode(w, picture) }),
		format("jpeg", ".jpg .jpeg", "jpeg jpg image images", func(w io.Writer) { _ = jpeg.Encode(w, picture, nil) }),
		format("gif", ".gif", "gif image images", func(w io.Writer) { _ = gif.Encode(w, picture, nil) }),
	}
}

func writeTar(w io.Writer) {
	archive := tar.NewWriter(w)
	for _, h := range []*tar.Header{
		{Name: "e/", Typeflag: tar.TypeDir, Mode: 0o750},
		{Name: "e/a.txt", Mode: 0o664, Size: int64(len(content))},
		{Name: "e/l", Typeflag: tar.TypeSymlink, Linkname: "a.txt", Mode: 0o777},
		{Name: "run", Mode: 0o755},
	} {
		h.ModTime = probe.Epoch
		_ = archive.WriteHeader(h)
		_, _ = io.WriteString(archive, content[:h.Size])
	}
	_ = archive.Close()
}

func writeZip(w io.Writer) {
	archive := zip.NewWriter(w)
	for _, h := range []*zip.FileHeader{{Name: "e/a.txt", Method: zip.Deflate}, {Name: "b.txt", Method: zip.Store, Comment: "note"}} {
		h.Modified = probe.Epoch
		file, _ := archive.CreateHeader(h)
		_, _ = io.WriteString(file, content)
	}
	_ = archive.Close()
}
