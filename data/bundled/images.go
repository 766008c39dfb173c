package bundled

import (
	_ "embed" // for the images
	"image"
	"image/png"
	"strings"

	"gonum.org/v1/gonum/mat"
)

var (
	//go:embed files/camera.png
	camera string
	//go:embed files/grass.png
	grass string
	//go:embed files/gravel.png
	gravel string
	//go:embed files/brick.png
	brick string
)

// Image is a grey picture.
type Image struct {
	Pixels *mat.Dense // 512 × 512, top row first, from 0 for black to 1 for white
	Credit string     // its source and licence
}

// Camera returns a photograph of a man with a camera, by Lav Varshney. Licence: CC0.
func Camera() Image { return readImage(camera, "Photograph by Lav Varshney") }

// Grass returns a picture of grass, by linolafett. Licence: CC0.
func Grass() Image { return readImage(grass, `"Grass 01" by linolafett`) }

// Gravel returns a gravel texture from CC0Textures. Licence: CC0.
func Gravel() Image { return readImage(gravel, "Gravel04 from CC0Textures") }

// Brick returns a brick texture from CC0Textures, warped in perspective. Licence: CC0.
func Brick() Image { return readImage(brick, "Bricks25 from CC0Textures") }

func readImage(file, origin string) Image {
	grey := must(png.Decode(strings.NewReader(file))).(*image.Gray)
	pixels := mat.NewDense(grey.Rect.Dy(), grey.Rect.Dx(), nil)
	for i, level := range grey.Pix {
		pixels.RawMatrix().Data[i] = float64(level) / 255
	}
	return Image{pixels, origin + ", as prepared by scikit-image, CC0"}
}
