#!/usr/bin/env bats
# The commands of docs/pipelines.md, as they stand there, judged by OpenCV and NumPy.
# shellcheck disable=SC2154 # needs_python sets PYTHON

load ../helpers
load ../manual

# example COMMAND: runs it beside the files that it names.
example() {
    needs_python cv2,numpy
    cp "$ROOT"/ptx/examples/*.cu "$ROOT/images/sample.png" .
    "$PYTHON" -c "import cv2; cv2.imwrite('grey.png', cv2.imread('sample.png', cv2.IMREAD_GRAYSCALE))"
    succeeds "$1"
    prints_exactly ''
}

judge() { "$PYTHON" -c "import cv2, numpy as np
read = lambda path: cv2.imread(path, cv2.IMREAD_UNCHANGED)
$1"; }

@test "Canny's edges are OpenCV's" {
    example "$(snippet pipelines 'edges.png')"
    judge "grey = read('grey.png')
assert np.array_equal(read('edges.png'), cv2.Canny(grey, 60, 180))
assert not np.array_equal(read('edges.png'), cv2.Canny(grey, 180, 180)), 'no weak edge has grown'"
}

@test "an equalised histogram is OpenCV's" {
    example "$(snippet pipelines 'even.png')"
    judge "assert np.array_equal(read('even.png'), cv2.equalizeHist(read('grey.png')))"
}

@test "an unsharp mask is within 1 of one on OpenCV's blur" {
    example "$(snippet pipelines 'sharp.png')"
    judge "image = read('sample.png')[..., :3].astype(float)
blurred = cv2.GaussianBlur(image, (13, 13), 2, borderType=cv2.BORDER_REPLICATE)
assert np.abs(read('sharp.png')[..., :3] - np.clip(2.5 * image - 1.5 * blurred, 0, 255)).max() <= 1"
}

@test "each frame of the reaction is within 1 of NumPy's" {
    example "$(snippet pipelines 'growth.png') -o frame%d.png"
    exits 0 inspect growth.png
    prints '20 frames'
    judge "u, v = np.ones((64, 64)), np.zeros((64, 64))
u[30:35, 27:38], v[30:35, 27:38] = 0.5, 0.25
spread = lambda a: sum(np.roll(a, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * a
for done in range(1, 2001):
    turned = u * v * v
    u, v = u + 0.16 * spread(u) - turned + 0.055 * (1 - u), v + 0.08 * spread(v) + turned - 0.117 * v
    if done % 100 == 0:
        assert np.abs(read(f'frame{done // 100}.png') - np.clip(2.5 * v, 0, 1) * 255).max() <= 1, done
assert (v > 0.2).sum() > 200, 'nothing has grown'"
}
