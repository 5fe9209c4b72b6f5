/* What Cython cannot say: vectors of LANES doubles or twice as many floats, and hints to the CPU.
 *
 * The build defines PX_AVX512 or PX_AVX2 for the modules of those names. The baseline module gets NEON on arm64
 * and plain doubles elsewhere. vector.pxd says what each primitive means.
 */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "cpu.h"

#ifdef PX_X86
#include <immintrin.h>
#else /* the arm64 half of a universal binary has these modules too, and never loads them */
#undef PX_AVX2
#undef PX_AVX512
#endif

/* The loops pass block sizes as arguments, and rely on inlining to make constants of them. */
#undef CYTHON_INLINE
#ifdef _MSC_VER
#define CYTHON_INLINE __forceinline
#else
#define CYTHON_INLINE inline __attribute__((always_inline))
#endif
#define PX static CYTHON_INLINE

#ifdef _MSC_VER
#ifdef PX_X86
#define prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#else
#define prefetch(p) __prefetch(p)
#endif
#define usually(test) (test)
#define promise __assume
PX int lowest_bit(uint64_t bits) { unsigned long at; _BitScanForward64(&at, bits); return (int)at; }
PX int count_bits(uint64_t bits) { int n = 0; for (; bits; bits &= bits - 1) n++; return n; }
#else
#define prefetch __builtin_prefetch
#define usually(test) __builtin_expect(!!(test), 1)
#define promise(test) ((test) ? (void)0 : __builtin_unreachable())
#define lowest_bit __builtin_ctzll
#define count_bits __builtin_popcountll
#endif

static const double SIGNS[2] = {-1, 1}, IS_TRUE[2] = {0, 1};
static const double FACTORIAL[14] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800, 39916800, 479001600,
                                     6227020800};

#if defined(PX_AVX512)

#define LANES 8
typedef __m512d vec;
#define vfill _mm512_set1_pd
#define vload_f64 _mm512_loadu_pd
#define vstore _mm512_storeu_pd
#define vadd _mm512_add_pd
#define vsub _mm512_sub_pd
#define vmul _mm512_mul_pd
#define vdiv _mm512_div_pd
#define vfma _mm512_fmadd_pd
#define vabs _mm512_abs_pd
#define vmax _mm512_max_pd
#define vgrow(size, x) _mm512_range_pd(size, x, 11)
PX __mmask8 first(ptrdiff_t n) { return (__mmask8)((1u << (n < 0 ? 0 : n > 8 ? 8 : n)) - 1); }
PX vec widen_bytes(__m128i bytes) { return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(bytes)); }
PX vec vload_f32(const float *p) { return _mm512_cvtps_pd(_mm256_loadu_ps(p)); }
PX vec vload_u8(const uint8_t *p) { return widen_bytes(_mm_loadl_epi64((const __m128i *)p)); }
PX vec vfirst_f64(const double *p, ptrdiff_t n) { return _mm512_maskz_loadu_pd(first(n), p); }
PX vec vfirst_f32(const float *p, ptrdiff_t n) { return _mm512_cvtps_pd(_mm256_maskz_loadu_ps(first(n), p)); }
PX vec vfirst_u8(const uint8_t *p, ptrdiff_t n) { return widen_bytes(_mm_maskz_loadu_epi8(first(n), p)); }
PX unsigned vat_most(vec a, vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
PX vec vif_less(vec a, vec b, vec x, vec y) { return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), y, x); }
PX vec vif_bit(unsigned bits, vec x, vec y) { return _mm512_mask_blend_pd((__mmask8)bits, y, x); }
PX vec vevens(vec a, vec b) { return _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b); }
PX vec vodds(vec a, vec b) { return _mm512_permutex2var_pd(a, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b); }
PX int no_lane(__mmask8 lanes) { return _kortestz_mask8_u8(lanes, lanes); }
#define vall_at_most(a, b) no_lane(_mm512_cmp_pd_mask(a, b, _CMP_NLE_UQ))
#define SIFTED 16
PX int keep_below(int32_t *out, const uint32_t *p, uint32_t n, uint32_t room) {
    __m512i numbers = _mm512_loadu_si512(p);
    __mmask16 kept = _mm512_cmplt_epu32_mask(numbers, _mm512_set1_epi32((int)n));
    int count = count_bits(kept);
    numbers = _mm512_mask_compress_epi32(numbers, kept, numbers);
    if (usually(room >= 16)) _mm512_storeu_si512(out, numbers);
    else _mm512_mask_storeu_epi32(out, (__mmask16)((1u << count) - 1), numbers);
    return count;
}
typedef __m512i keys;
#define kload _mm512_loadu_si512
#define kstore _mm512_storeu_si512
#define kmin _mm512_min_epu32
#define kmax _mm512_max_epu32
#define PLACES _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define kswap(k, bits) _mm512_permutexvar_epi32(_mm512_xor_si512(PLACES, _mm512_set1_epi32(bits)), k)
#define kif_bit(bit, x, y) _mm512_mask_blend_epi32(bit == 1 ? 0xAAAA : bit == 2 ? 0xCCCC : bit == 4 ? 0xF0F0 : 0xFF00, y, x)
#define HALVES(op, v) _mm256_##op##_pd(_mm512_castpd512_pd256(v), _mm512_extractf64x4_pd(v, 1))

#define CLASS_BLOCK 8
typedef __m512 fvec;
#define ffill _mm512_set1_ps
#define fload_f32 _mm512_loadu_ps
#define fstore _mm512_storeu_ps
#define fplus _mm512_add_ps
#define ffused _mm512_fmadd_ps
#define fabsolute _mm512_abs_ps
#define flarger _mm512_max_ps
#define fload_u8(p) _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(p))))
PX fvec fpack(vec a, vec b) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1);
}
PX fvec fpairs(fvec a, fvec b) {
    __m512i evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odds = _mm512_add_epi32(evens, _mm512_set1_epi32(1));
    return fplus(_mm512_permutex2var_ps(a, evens, b), _mm512_permutex2var_ps(a, odds, b));
}

#elif defined(PX_AVX2)

#define LANES 4
typedef __m256d vec;
#define vfill _mm256_set1_pd
#define vload_f64 _mm256_loadu_pd
#define vstore _mm256_storeu_pd
#define vadd _mm256_add_pd
#define vsub _mm256_sub_pd
#define vmul _mm256_mul_pd
#define vdiv _mm256_div_pd
#define vfma _mm256_fmadd_pd
#define vmax _mm256_max_pd
PX vec vabs(vec a) { return _mm256_andnot_pd(vfill(-0.0), a); }
PX __m128i first(ptrdiff_t n) { return _mm_cmpgt_epi32(_mm_set1_epi32((int)n), _mm_setr_epi32(0, 1, 2, 3)); }
PX vec widen_bytes(int bytes) { return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(bytes))); }
PX vec vload_f32(const float *p) { return _mm256_cvtps_pd(_mm_loadu_ps(p)); }
PX vec vload_u8(const uint8_t *p) { int bytes; memcpy(&bytes, p, 4); return widen_bytes(bytes); }
PX vec vfirst_f64(const double *p, ptrdiff_t n) { return _mm256_maskload_pd(p, _mm256_cvtepi32_epi64(first(n))); }
PX vec vfirst_f32(const float *p, ptrdiff_t n) { return _mm256_cvtps_pd(_mm_maskload_ps(p, first(n))); }
PX vec vfirst_u8(const uint8_t *p, ptrdiff_t n) {
    return n > 3 ? vload_u8(p) : widen_bytes((n > 0 ? p[0] : 0) | (n > 1 ? p[1] << 8 : 0) | (n > 2 ? p[2] << 16 : 0));
}
PX unsigned vat_most(vec a, vec b) { return (unsigned)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ)); }
PX vec vif_less(vec a, vec b, vec x, vec y) { return _mm256_blendv_pd(y, x, _mm256_cmp_pd(a, b, _CMP_LT_OQ)); }
PX vec vif_bit(unsigned bits, vec x, vec y) {
    __m256i signs = _mm256_sllv_epi64(_mm256_set1_epi64x(bits), _mm256_setr_epi64x(63, 62, 61, 60));
    return _mm256_blendv_pd(y, x, _mm256_castsi256_pd(signs));
}
PX vec vevens(vec a, vec b) { return _mm256_permute4x64_pd(_mm256_unpacklo_pd(a, b), 0xD8); }
PX vec vodds(vec a, vec b) { return _mm256_permute4x64_pd(_mm256_unpackhi_pd(a, b), 0xD8); }
typedef __m256i keys;
#define kload(p) _mm256_loadu_si256((const keys *)(p))
#define kstore(p, k) _mm256_storeu_si256((keys *)(p), k)
#define kmin _mm256_min_epu32
#define kmax _mm256_max_epu32
#define PLACES _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
#define kswap(k, bits) _mm256_permutevar8x32_epi32(k, _mm256_xor_si256(PLACES, _mm256_set1_epi32(bits)))
#define kif_bit(bit, x, y) \
    _mm256_blendv_epi8(x, y, _mm256_cmpeq_epi32(_mm256_and_si256(PLACES, _mm256_set1_epi32(bit)), _mm256_setzero_si256()))
#define HALVES(op, v) (v)

#define CLASS_BLOCK 4
typedef __m256 fvec;
#define ffill _mm256_set1_ps
#define fload_f32 _mm256_loadu_ps
#define fstore _mm256_storeu_ps
#define fplus _mm256_add_ps
#define ffused _mm256_fmadd_ps
#define flarger _mm256_max_ps
#define fload_u8(p) _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(p))))
PX fvec fabsolute(fvec a) { return _mm256_andnot_ps(ffill(-0.0f), a); }
PX fvec fpack(vec a, vec b) {
    return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm256_cvtpd_ps(a)), _mm256_cvtpd_ps(b), 1);
}
PX fvec fpairs(fvec a, fvec b) {
    return _mm256_castpd_ps(_mm256_permute4x64_pd(_mm256_castps_pd(_mm256_hadd_ps(a, b)), 0xD8));
}

#elif defined(__aarch64__) || defined(_M_ARM64)

#include <arm_neon.h>
#define LANES 2
typedef float64x2_t vec;
#define vfill vdupq_n_f64
#define vload_f64 vld1q_f64
#define vstore vst1q_f64
#define vadd vaddq_f64
#define vsub vsubq_f64
#define vmul vmulq_f64
#define vdiv vdivq_f64
#define vabs vabsq_f64
#define vmax vmaxq_f64
#define vevens vuzp1q_f64
#define vodds vuzp2q_f64
#define vsum vaddvq_f64
#define vpeak vmaxvq_f64
#define vfirst(p, n) vsetq_lane_f64((n) > 1 ? (double)(p)[1] : 0.0, vfill((n) > 0 ? (double)(p)[0] : 0.0), 1)
PX vec vfma(vec a, vec b, vec c) { return vfmaq_f64(c, a, b); }
PX vec vload_f32(const float *p) { return vcvt_f64_f32(vld1_f32(p)); }
PX vec vload_u8(const uint8_t *p) { return vfirst(p, 2); }
PX unsigned vat_most(vec a, vec b) {
    uint64x2_t holds = vcleq_f64(a, b);
    return (unsigned)((vgetq_lane_u64(holds, 0) & 1) | (vgetq_lane_u64(holds, 1) & 2));
}
PX vec vif_bit(unsigned bits, vec x, vec y) {
    return vbslq_f64(vtstq_u64(vdupq_n_u64(bits), vcombine_u64(vcreate_u64(1), vcreate_u64(2))), x, y);
}
PX vec vif_less(vec a, vec b, vec x, vec y) { return vbslq_f64(vcltq_f64(a, b), x, y); }
typedef uint32x4_t keys;
#define kload vld1q_u32
#define kstore vst1q_u32
#define kmin vminq_u32
#define kmax vmaxq_u32
PX keys kswap(keys k, int bits) { k = bits & 1 ? vrev64q_u32(k) : k; return bits & 2 ? vextq_u32(k, k, 2) : k; }
PX keys kif_bit(int bit, keys x, keys y) {
    static const uint32_t places[4] = {0, 1, 2, 3};
    return vbslq_u32(vtstq_u32(kload(places), vdupq_n_u32(bit)), x, y);
}

#define CLASS_BLOCK 8
typedef float32x4_t fvec;
#define ffill vdupq_n_f32
#define fload_f32 vld1q_f32
#define fstore vst1q_f32
#define fplus vaddq_f32
#define fabsolute vabsq_f32
#define flarger vmaxq_f32
#define fpairs vpaddq_f32
PX fvec ffused(fvec a, fvec b, fvec c) { return vfmaq_f32(c, a, b); }
PX fvec fpack(vec a, vec b) { return vcvt_high_f32_f64(vcvt_f32_f64(a), b); }

#else

#define LANES 1
typedef double vec;
#define vfill(x) ((double)(x))
#define vload_f64(p) ((double)*(p))
#define vload_f32 vload_f64
#define vload_u8 vload_f64
#define vfirst(p, n) ((n) > 0 ? (double)*(p) : 0.0)
#define vstore(p, v) (*(p) = (v))
#define vadd(a, b) ((a) + (b))
#define vsub(a, b) ((a) - (b))
#define vmul(a, b) ((a) * (b))
#define vdiv(a, b) ((a) / (b))
#define vfma(a, b, c) ((a) * (b) + (c))
#define vabs fabs
#define vat_most(a, b) ((unsigned)((a) <= (b)))
#define vif_less(a, b, x, y) ((a) < (b) ? (x) : (y))
#define vif_bit(bits, x, y) ((bits) & 1 ? (x) : (y))
#define vevens(a, b) (a)
#define vodds(a, b) (b)
#define vsum(v) (v)
#define vpeak(v) (v)
PX vec vmax(vec a, vec b) { return a > b ? a : b; }
typedef struct { uint32_t low, high; } keys;
PX keys ktwo(uint32_t low, uint32_t high) { keys k = {low, high}; return k; }
PX keys kload(const uint32_t *p) { return ktwo(p[0], p[1]); }
PX void kstore(uint32_t *p, keys k) { p[0] = k.low; p[1] = k.high; }
PX keys kmin(keys a, keys b) { return ktwo(a.low < b.low ? a.low : b.low, a.high < b.high ? a.high : b.high); }
PX keys kmax(keys a, keys b) { return ktwo(a.low < b.low ? b.low : a.low, a.high < b.high ? b.high : a.high); }
#define kswap(k, bits) ktwo((k).high, (k).low)
#define kif_bit(bit, x, y) ktwo((y).low, (x).high)

#define CLASS_BLOCK 4
typedef struct { float low, high; } fvec;
PX fvec ftwo(float low, float high) { fvec v = {low, high}; return v; }
PX fvec ffill(float x) { return ftwo(x, x); }
PX fvec fload_f32(const float *p) { return ftwo(p[0], p[1]); }
PX void fstore(float *p, fvec v) { p[0] = v.low; p[1] = v.high; }
PX fvec fplus(fvec a, fvec b) { return ftwo(a.low + b.low, a.high + b.high); }
PX fvec ffused(fvec a, fvec b, fvec c) { return fplus(ftwo(a.low * b.low, a.high * b.high), c); }
PX fvec fabsolute(fvec a) { return ftwo(fabsf(a.low), fabsf(a.high)); }
PX fvec flarger(fvec a, fvec b) { return ftwo(a.low > b.low ? a.low : b.low, a.high > b.high ? a.high : b.high); }
PX fvec fpack(vec a, vec b) { return ftwo((float)a, (float)b); }
PX fvec fpairs(fvec a, fvec b) { return ftwo(a.low + a.high, b.low + b.high); }

#endif

#define FLOATS (2 * LANES)
#if defined(HALVES) && defined(__GNUC__)
PX fvec fload_once(const float *p) { fvec v = fload_f32(p); __asm__("" : "+v"(v)); return v; }
#else
#define fload_once fload_f32
#endif
#ifndef fload_u8
#define fload_u8(p) fpack(vload_u8(p), vload_u8((p) + LANES))
#endif
#ifndef SIFTED
#define SIFTED 1
PX int keep_below(int32_t *out, const uint32_t *p, uint32_t n, uint32_t room) { *out = (int32_t)*p; return *p < n; }
#endif
#ifndef vall_at_most
#define vall_at_most(a, b) (vat_most(a, b) == (1u << LANES) - 1)
#endif
#ifndef vgrow
#define vgrow(size, x) vmax(size, vabs(x))
#endif

#ifdef HALVES
#define FOLD(name, op) PX double name(vec v) { \
    __m256d four = HALVES(op, v); \
    __m128d two = _mm_##op##_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1)); \
    return _mm_cvtsd_f64(_mm_##op##_sd(two, _mm_unpackhi_pd(two, two))); \
}
FOLD(vsum, add)
FOLD(vpeak, max)
#else
#define vfirst_f64 vfirst
#define vfirst_f32 vfirst
#define vfirst_u8 vfirst
#endif

/* GCC's address sanitiser does not see masked loads, so under it their values are also read one by one. */
#if defined(__SANITIZE_ADDRESS__) && defined(HALVES)
#define TOUCH(name, type) static vec touch_##name(const type *p, ptrdiff_t n) { \
    for (ptrdiff_t i = 0; i < n && i < LANES; i++) (void)((const volatile type *)p)[i]; \
    return vfirst_##name(p, n); \
}
TOUCH(f64, double)
TOUCH(f32, float)
TOUCH(u8, uint8_t)
#define vfirst_f64 touch_f64
#define vfirst_f32 touch_f32
#define vfirst_u8 touch_u8
#endif
