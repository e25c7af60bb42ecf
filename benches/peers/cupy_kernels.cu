// One thread for each pixel. peers_cupy.py puts W, H, median25 and the constants in front.

typedef unsigned char u8;
typedef unsigned short u16;

#define KERNEL extern "C" __global__ void
#define IN(type) const type* __restrict__
#define PIXEL_OF(width, height)                                                                   \
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
  if (x >= (width) || y >= (height)) return;                                                      \
  const int i = y * (width) + x
#define PIXEL PIXEL_OF(W, H)
#define EACH(k, first, last) _Pragma("unroll") for (int k = (first); k <= (last); ++k)

__device__ inline int clamp(int index, int size) { return min(max(index, 0), size - 1); }
__device__ inline int at(int x, int y) { return clamp(y, H) * W + clamp(x, W); }
__device__ inline u8 to_byte(float v) { return clamp(__float2int_rn(v), 256); }
__device__ inline float square(float v) { return v * v; }
__device__ inline float dot(const float* a, const float* b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

KERNEL grade(u8* out, IN(u8) rgb) {
  PIXEL;
  float linear[3];
  EACH(c, 0, 2) {
    float v = rgb[3 * i + c] / 255.f;
    linear[c] = v <= 0.04045f ? v / 12.92f : powf((v + 0.055f) / 1.055f, 2.4f);
  }
  EACH(c, 0, 2) {
    float v = fmaxf(GRADE_EXPOSURE * dot(GRADE_MATRIX + 3 * c, linear), 0);
    v = fminf(v * (2.51f * v + 0.03f) / (v * (2.43f * v + 0.59f) + 0.14f), 1);
    v = v <= 0.0031308f ? v * 12.92f : 1.055f * powf(v, 1 / 2.4f) - 0.055f;
    out[3 * i + c] = to_byte(255 * v);
  }
}

KERNEL over(uchar4* out, IN(uchar4) top, IN(uchar4) bottom) {
  PIXEL;
  uchar4 a = top[i], b = bottom[i];
  float upper = a.w / 255.f, lower = b.w / 255.f * (1 - upper), alpha = upper + lower;
  float scale = alpha > 0 ? 1 / alpha : 0;
  auto mix = [&](float p, float q) { return to_byte((p * upper + q * lower) * scale); };
  out[i] = {mix(a.x, b.x), mix(a.y, b.y), mix(a.z, b.z), to_byte(255 * alpha)};
}

KERNEL yuv_to_rgb(u8* out, IN(u8) luma, IN(u8) cb, IN(u8) cr) {
  PIXEL;
  int chroma = y / 2 * ((W + 1) / 2) + x / 2;
  float l = 1.164f * max(luma[i] - 16, 0), u = cb[chroma] - 128, v = cr[chroma] - 128;
  out[3 * i] = to_byte(l + 1.596f * v);
  out[3 * i + 1] = to_byte(l - 0.391f * u - 0.813f * v);
  out[3 * i + 2] = to_byte(l + 2.018f * u);
}

KERNEL pq_tonemap(float* out, IN(float) planes) {
  PIXEL;
  float linear[3];
  EACH(c, 0, 2) {
    float p = powf(planes[c * W * H + i], 1 / PQ_M2);
    linear[c] = PQ_PEAK * powf(fmaxf(p - PQ_C1, 0) / (PQ_C2 - PQ_C3 * p), 1 / PQ_M1);
  }
  float scale = 1 / (1 + dot(BT2020_LUMA, linear));
  EACH(c, 0, 2) out[c * W * H + i] = powf(fminf(linear[c] * scale, 1), 1 / 2.4f);
}

KERNEL box3(u16* out, IN(u16) image) {
  PIXEL;
  unsigned total = 4;
  EACH(dy, -1, 1) EACH(dx, -1, 1) total += image[at(x + dx, y + dy)];
  out[i] = total / 9;
}

template <class T> __device__ inline float2 gradient(const T* image, int x, int y) {
  auto across = [&](int dy) { return image[at(x + 1, y + dy)] - image[at(x - 1, y + dy)]; };
  auto down = [&](int dx) { return image[at(x + dx, y + 1)] - image[at(x + dx, y - 1)]; };
  return {float(across(-1) + 2 * across(0) + across(1)), float(down(-1) + 2 * down(0) + down(1))};
}

KERNEL sobel(u8* out, IN(u8) image) {
  PIXEL;
  float2 g = gradient(image, x, y);
  out[i] = to_byte(sqrtf(g.x * g.x + g.y * g.y));
}

KERNEL median5(u8* out, IN(u8) image) {
  PIXEL;
  int window[25];
  EACH(k, 0, 24) window[k] = image[at(x + k % 5 - 2, y + k / 5 - 2)];
  out[i] = median25(window);
}

KERNEL gauss_down(float* out, IN(u8) image) {
  PIXEL;
  float total = 0;
  EACH(k, -6, 6) total += GAUSS_TAPS[k + 6] * image[at(x, y + k)];
  out[i] = total;
}

KERNEL gauss_across(u8* out, IN(float) columns) {
  PIXEL;
  float total = 0;
  EACH(k, -6, 6) total += GAUSS_TAPS[k + 6] * columns[at(x + k, y)];
  out[i] = to_byte(total);
}

KERNEL bilateral(u8* out, IN(u8) image) {
  PIXEL;
  constexpr float space = -0.5f / (BILATERAL_SIGMA_SPACE * BILATERAL_SIGMA_SPACE);
  constexpr float range = -0.5f / (BILATERAL_SIGMA_RANGE * BILATERAL_SIGMA_RANGE);
  float centre = image[i], total = 0, weights = 0;
  EACH(dy, -3, 3) EACH(dx, -3, 3) if (dx * dx + dy * dy <= 9) {
    float value = image[at(x + dx, y + dy)];
    float weight = expf(space * (dx * dx + dy * dy) + range * square(value - centre));
    total += weight * value;
    weights += weight;
  }
  out[i] = to_byte(total / weights);
}

KERNEL unsharp_down(float* out, IN(float) rgb) {
  PIXEL;
  float total = 0;
  EACH(k, -3, 3) total += UNSHARP_TAPS[k + 3] * dot(BT601_LUMA, rgb + 3 * at(x, y + k));
  out[i] = total;
}

KERNEL unsharp_across(float* out, IN(float) rgb, IN(float) columns) {
  PIXEL;
  float luma = dot(BT601_LUMA, rgb + 3 * i), blurred = 0;
  EACH(k, -3, 3) blurred += UNSHARP_TAPS[k + 3] * columns[at(x + k, y)];
  float gain = 1 + (luma - blurred) / (luma + UNSHARP_EPSILON);
  EACH(c, 0, 2) out[3 * i + c] = rgb[3 * i + c] * gain;
}

KERNEL gradients(float2* out, IN(float) image) {
  PIXEL;
  float2 g = gradient(image, x, y);
  out[i] = {g.x / 12, g.y / 12};
}

KERNEL harris(float* out, IN(float2) slopes) {
  PIXEL;
  float xx = 0, xy = 0, yy = 0;
  EACH(dy, -1, 1) EACH(dx, -1, 1) {
    float2 g = slopes[at(x + dx, y + dy)];
    xx += g.x * g.x, xy += g.x * g.y, yy += g.y * g.y;
  }
  out[i] = xx * yy - xy * xy - HARRIS_K * square(xx + yy);
}

template <class Read> __device__ inline float2 mean9(Read read) {
  float2 total = {0, 0};
  EACH(k, -4, 4) {
    float2 v = read(k);
    total.x += v.x, total.y += v.y;
  }
  return {total.x / 9, total.y / 9};
}

KERNEL guided_moments_down(float2* out, IN(float) image) {
  PIXEL;
  out[i] = mean9([&](int k) { return float2{image[at(x, y + k)], square(image[at(x, y + k)])}; });
}

KERNEL guided_lines(float2* out, IN(float2) columns) {
  PIXEL;
  float2 moments = mean9([&](int k) { return columns[at(x + k, y)]; });
  float variance = moments.y - square(moments.x), a = variance / (variance + GUIDED_EPSILON);
  out[i] = {a, moments.x * (1 - a)};
}

KERNEL guided_lines_down(float2* out, IN(float2) lines) {
  PIXEL;
  out[i] = mean9([&](int k) { return lines[at(x, y + k)]; });
}

KERNEL guided(float* out, IN(float) image, IN(float2) columns) {
  PIXEL;
  float2 line = mean9([&](int k) { return columns[at(x + k, y)]; });
  out[i] = line.x * image[i] + line.y;
}

KERNEL rotate(uchar4* out, IN(uchar4) rgba) {
  PIXEL;
  float cx = (W - 1) / 2.f, cy = (H - 1) / 2.f, dx = x - cx, dy = y - cy;
  float u = cx + dx * ROTATE_COS + dy * ROTATE_SIN, v = cy + dy * ROTATE_COS - dx * ROTATE_SIN;
  int left = floorf(u), top = floorf(v);
  float fx = u - floorf(u), fy = v - floorf(v);
  uchar4 a = rgba[at(left, top)], b = rgba[at(left + 1, top)];
  uchar4 c = rgba[at(left, top + 1)], d = rgba[at(left + 1, top + 1)];
  auto mix = [&](float p, float q, float r, float s) {
    float upper = p + (q - p) * fx, lower = r + (s - r) * fx;
    return to_byte(upper + (lower - upper) * fy);
  };
  out[i] = {mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y), mix(a.z, b.z, c.z, d.z),
            mix(a.w, b.w, c.w, d.w)};
}

constexpr int SMALL_W = W * 3 / 8, SMALL_H = H * 3 / 8;

// One thread for each sample, since the channels need not be told apart.
KERNEL shrink_down(float* out, IN(u8) rgb, IN(int) first, IN(float) weights) {
  PIXEL_OF(3 * W, SMALL_H);
  float total = 0;
  EACH(k, 0, 15) total += weights[k * SMALL_H + y] * rgb[clamp(first[y] + k, H) * 3 * W + x];
  out[i] = total;
}

KERNEL shrink_across(u8* out, IN(float) rows, IN(int) first, IN(float) weights) {
  PIXEL_OF(SMALL_W, SMALL_H);
  float total[3] = {};
  EACH(k, 0, 15) EACH(c, 0, 2) {
    total[c] += weights[k * SMALL_W + x] * rows[3 * (y * W + clamp(first[x] + k, W)) + c];
  }
  EACH(c, 0, 2) out[3 * i + c] = to_byte(total[c]);
}

KERNEL mandelbrot(u8* out, IN(float) xs, IN(float) ys) {
  PIXEL;
  float cx = xs[x] * (3.2f / W) - 0.7f, cy = ys[y] * (3.2f / W) + 0.1f, re = 0, im = 0;
  int count = 0;
  for (; count < 255 && re * re + im * im <= 4; ++count) {
    float next = re * re - im * im + cx;
    im = 2 * re * im + cy;
    re = next;
  }
  out[i] = count;
}

__device__ inline float scene(float x, float y, float z) {
  auto outside = [](float q) { return square(fmaxf(fabsf(q) - 0.6f, 0)); };
  float sphere = sqrtf(x * x + square(y - 1) + z * z) - 1;
  float box = sqrtf(outside(x + 2.3f) + outside(y - 0.7f) + outside(z - 0.3f)) - 0.1f;
  float ring = sqrtf(square(x - 2.2f) + square(z + 0.3f)) - 0.8f;
  return fminf(fminf(y, sphere), fminf(box, sqrtf(ring * ring + square(y - 0.3f)) - 0.3f));
}

KERNEL raymarch(u8* out, IN(float) xs, IN(float) ys) {
  PIXEL;
  float u = xs[x] / H, v = -ys[y] / H - 0.15f, w = rsqrtf(u * u + v * v + 1), t = 0;
  u *= w, v *= w;
  auto distance = [&](float dx, float dy, float dz) {
    return scene(RAY_EYE[0] + dx + t * u, RAY_EYE[1] + dy + t * v, RAY_EYE[2] + dz + t * w);
  };
  for (int step = 0; step < int(RAY_STEPS) && t <= RAY_FAR; ++step) {
    float d = distance(0, 0, 0);
    if (d < RAY_HIT) break;
    t += d;
  }
  if (t > RAY_FAR) {
    EACH(c, 0, 2) out[3 * i + c] = to_byte(255 * RAY_SKY[c]);
    return;
  }
  constexpr float h = RAY_DELTA;
  float n[3] = {distance(h, 0, 0) - distance(-h, 0, 0), distance(0, h, 0) - distance(0, -h, 0),
                distance(0, 0, h) - distance(0, 0, -h)};
  float light = 0.15f + 0.85f * fmaxf(dot(RAY_LIGHT, n) * rsqrtf(dot(n, n)), 0);
  EACH(c, 0, 2) out[3 * i + c] = to_byte(255 * RAY_ALBEDO[c] * light);
}

KERNEL count_values(unsigned* counts, IN(u8) image) {
  __shared__ unsigned own[256];
  for (int v = threadIdx.x; v < 256; v += blockDim.x) own[v] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < W * H; i += gridDim.x * blockDim.x)
    atomicAdd(own + image[i], 1u);
  __syncthreads();
  for (int v = threadIdx.x; v < 256; v += blockDim.x) atomicAdd(counts + v, own[v]);
}

KERNEL equalizing_curve(u8* out, IN(unsigned) counts) {
  PIXEL_OF(256, 1);
  int cdf = 0, base = 0;
  EACH(v, 0, 255) {
    cdf += v <= x ? counts[v] : 0;
    base = base ? base : counts[v];
  }
  out[i] = to_byte(255.f * (cdf - base) / max(W * H - base, 1));
}

KERNEL look_up(u8* out, IN(u8) image, IN(u8) curve) {
  PIXEL;
  out[i] = curve[image[i]];
}
