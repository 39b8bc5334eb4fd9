// Preloaded into a launcher, this prints a line for each link, and for each frame sealed or opened.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

// A frame's size is sealed apart from its body, and an empty body is a link's proof.
static void note(unsigned long long bytes) {
  const unsigned long long size_bytes = 4;
  if (bytes <= size_bytes) return;
  dprintf(STDERR_FILENO, "frame %llu\n",
          bytes + size_bytes + 2ULL * crypto_aead_chacha20poly1305_ABYTES);
}

int crypto_aead_chacha20poly1305_encrypt(unsigned char* c, unsigned long long* clen_p,
                                         const unsigned char* m, unsigned long long mlen,
                                         const unsigned char* ad, unsigned long long adlen,
                                         const unsigned char* nsec, const unsigned char* npub,
                                         const unsigned char* k) {
  __typeof__(&crypto_aead_chacha20poly1305_encrypt) real = dlsym(RTLD_NEXT, __func__);
  if (mlen == 0) dprintf(STDERR_FILENO, "link\n");
  note(mlen);
  return real(c, clen_p, m, mlen, ad, adlen, nsec, npub, k);
}

int crypto_aead_chacha20poly1305_decrypt(unsigned char* m, unsigned long long* mlen_p,
                                         unsigned char* nsec, const unsigned char* c,
                                         unsigned long long clen, const unsigned char* ad,
                                         unsigned long long adlen, const unsigned char* npub,
                                         const unsigned char* k) {
  __typeof__(&crypto_aead_chacha20poly1305_decrypt) real = dlsym(RTLD_NEXT, __func__);
  note(clen - crypto_aead_chacha20poly1305_ABYTES);
  return real(m, mlen_p, nsec, c, clen, ad, adlen, npub, k);
}
