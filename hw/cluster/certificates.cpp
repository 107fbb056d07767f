#include "hw/cluster/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "model/basics/error.h"
#include "model/io/files.h"

namespace fabricscope::hw {
namespace {

template <typename T, void (*Free)(T*)>
struct FreeWith {
  void operator()(T* handle) const noexcept { Free(handle); }
};
using Certificate = std::unique_ptr<X509, FreeWith<X509, X509_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, FreeWith<EVP_PKEY, EVP_PKEY_free>>;
using MemoryStream = std::unique_ptr<BIO, FreeWith<BIO, BIO_free_all>>;
using Extension = std::unique_ptr<X509_EXTENSION, FreeWith<X509_EXTENSION, X509_EXTENSION_free>>;
using BigNumber = std::unique_ptr<BIGNUM, FreeWith<BIGNUM, BN_free>>;

constexpr std::uint32_t authority_days = 7300;
constexpr const char* remedy = "; run `fabricscope cluster certs`";

struct Credential {
  Certificate certificate;
  PrivateKey key;
};

struct Subject {
  std::string name;
  /// A server's host name or address. Empty for one that only calls.
  std::string address;
  bool may_call = false;
};

void require_openssl(bool has_succeeded) {
  if (!has_succeeded)
    throw RunError(std::string("OpenSSL: ") + ERR_error_string(ERR_get_error(), nullptr));
}

MemoryStream stream_over(const std::string& text) {
  return MemoryStream(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

Certificate parse_certificate(const TextFile& file) {
  Certificate parsed(PEM_read_bio_X509(stream_over(file.text).get(), nullptr, nullptr, nullptr));
  if (!parsed) throw InputError(file.name + ": not a PEM certificate" + remedy);
  return parsed;
}

Credential parse_credential(const TextFile& certificate, const TextFile& key) {
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  Credential parsed{parse_certificate(certificate),
                    PrivateKey(PEM_read_bio_PrivateKey(stream_over(key.text).get(), nullptr,
                                                       no_passphrase, nullptr))};
  if (!parsed.key || X509_check_private_key(parsed.certificate.get(), parsed.key.get()) != 1)
    throw InputError(key.name + ": not the unencrypted PEM key of " + certificate.name + remedy);
  if (X509_cmp_current_time(X509_get0_notAfter(parsed.certificate.get())) < 0)
    throw InputError(certificate.name + ": the certificate has expired" + remedy);
  return parsed;
}

template <typename Write>
std::string pem_text(const Write& write) {
  const MemoryStream stream(BIO_new(BIO_s_mem()));
  require_openssl(stream && write(stream.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(stream.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::string certificate_text(const Credential& credential) {
  return pem_text([&](BIO* out) { return PEM_write_bio_X509(out, credential.certificate.get()); });
}

void save(const Credential& credential, const std::string& certificate_path,
          const std::string& key_path) {
  const auto write_key = [&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, credential.key.get(), nullptr, nullptr, 0, nullptr,
                                    nullptr);
  };
  write_file(key_path, pem_text(write_key), FileAccess::owner_only);
  write_file(certificate_path, certificate_text(credential));
}

/// Signs itself where there is no issuer.
Credential make_credential(const std::string& name, std::uint32_t days, const Credential* issuer,
                           std::vector<std::pair<int, std::string>> extensions) {
  Credential made{Certificate(X509_new()), PrivateKey(EVP_EC_gen("P-256"))};
  const BigNumber serial(BN_new());
  require_openssl(made.certificate && made.key && serial &&
                  BN_rand(serial.get(), 127, BN_RAND_TOP_ANY, BN_RAND_BOTTOM_ODD) == 1);
  X509* certificate = made.certificate.get();
  const Credential& signer = issuer ? *issuer : made;
  X509_set_version(certificate, X509_VERSION_3);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate));
  // Valid since yesterday, for hosts whose clocks lag.
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), static_cast<int>(days), 0, nullptr);
  X509_set_pubkey(certificate, made.key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(name.c_str()),
                             std::min(64, static_cast<int>(name.size())), -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get()));
  X509V3_CTX context;
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  if (issuer) extensions.emplace_back(NID_authority_key_identifier, "keyid");
  for (const auto& [kind, value] : extensions) {
    const Extension extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
    require_openssl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  require_openssl(X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0);
  return made;
}

Credential open_authority(const std::string& directory) {
  const std::string certificate = join_path(directory, "ca.pem");
  const std::string key = join_path(directory, "ca-key.pem");
  if (path_exists(certificate))
    return parse_credential(read_text_file(certificate), read_text_file(key));
  Credential authority = make_credential("fabricscope authority", authority_days, nullptr,
                                         {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                          {NID_key_usage, "critical,keyCertSign"}});
  save(authority, certificate, key);
  return authority;
}

/// Whether a folder holds a certificate for this subject that is good for another month.
bool still_fits(const std::string& folder, const Subject& subject, const Credential& authority) {
  try {
    const Certificate held = parse_certificate({folder, read_tls_identity(folder).certificate});
    time_t next_month = time(nullptr) + 30 * 86400;
    const char* address = subject.address.c_str();
    return X509_verify(held.get(), authority.key.get()) == 1 &&
           X509_cmp_time(X509_get0_notAfter(held.get()), &next_month) > 0 &&
           ((X509_get_extended_key_usage(held.get()) & XKU_SSL_CLIENT) != 0) == subject.may_call &&
           (subject.address.empty() || X509_check_ip_asc(held.get(), address, 0) == 1 ||
            X509_check_host(held.get(), address, 0, 0, nullptr) == 1);
  } catch (const InputError&) {
    return false;
  }
}

void issue(const std::string& folder, const Subject& subject, const Credential& authority,
           std::uint32_t days) {
  const char* usage = subject.address.empty() ? "clientAuth"
                      : subject.may_call      ? "serverAuth,clientAuth"
                                              : "serverAuth";
  std::vector<std::pair<int, std::string>> extensions{{NID_basic_constraints, "critical,CA:FALSE"},
                                                      {NID_key_usage, "critical,digitalSignature"},
                                                      {NID_ext_key_usage, usage}};
  if (!subject.address.empty())
    extensions.emplace_back(NID_subject_alt_name,
                            (IpAddress::parse(subject.address) ? "IP:" : "DNS:") + subject.address);
  save(make_credential(subject.name, days, &authority, std::move(extensions)),
       join_path(folder, "cert.pem"), join_path(folder, "key.pem"));
  write_file(join_path(folder, "ca.pem"), certificate_text(authority));
}

}  // namespace

TlsIdentity read_tls_identity(const std::string& directory) {
  if (!path_exists(join_path(directory, "cert.pem")))
    throw InputError(directory + ": no certificate" + remedy);
  TextFile authority = read_text_file(join_path(directory, "ca.pem"));
  TextFile certificate = read_text_file(join_path(directory, "cert.pem"));
  TextFile key = read_text_file(join_path(directory, "key.pem"));
  parse_certificate(authority);
  parse_credential(certificate, key);
  return {std::move(authority.text), std::move(certificate.text), std::move(key.text)};
}

std::string controller_tls_directory(const std::string& directory) {
  return join_path(directory, "controller");
}

std::string host_tls_directory(const std::string& directory, const std::string& host_name) {
  return join_path(join_path(directory, "hosts"), host_name);
}

std::uint32_t issue_certificates(const Cluster& cluster, const CertificateOptions& options) {
  if (!cluster.tls_directory)
    throw InputError("the cluster file says \"tls\": false, so no certificate would be used");
  const std::string& directory = *cluster.tls_directory;
  const Credential authority = open_authority(directory);
  std::uint32_t issued_count = 0;
  const auto provide = [&](const std::string& folder, const Subject& subject) {
    if (!options.renew && still_fits(folder, subject, authority)) return;
    issue(folder, subject, authority, options.valid_days);
    ++issued_count;
  };
  provide(controller_tls_directory(directory), {"fabricscope controller", "", true});
  for (const ClusterHost& host : cluster.hosts)
    provide(host_tls_directory(directory, host.name), {host.name, host.address, host.is_relay});
  return issued_count;
}

}  // namespace fabricscope::hw
