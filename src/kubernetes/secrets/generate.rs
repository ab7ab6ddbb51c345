//! Makes the files of a new secrets folder.

use std::error::Error;
use std::time::{Duration, SystemTime};

use getrandom::SysRng;
use getrandom::rand_core::UnwrapErr;
use p256::ecdsa::signature::{Keypair, Signer};
use p256::elliptic_curve::Generate;
use rsa::pkcs1::EncodeRsaPrivateKey;
use sha2::Sha256;
use x509_cert::TbsCertificate;
use x509_cert::builder::profile::BuilderProfile;
use x509_cert::builder::{self, Builder, CertificateBuilder};
use x509_cert::der::Encode;
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, KeyUsages, SubjectKeyIdentifier};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;
use x509_cert::serial_number::SerialNumber;
use x509_cert::spki::{
    DynSignatureAlgorithmIdentifier, EncodePublicKey, SignatureBitStringEncoding,
    SubjectPublicKeyInfoOwned, SubjectPublicKeyInfoRef,
};
use x509_cert::time::{Time, Validity};

use super::pem::Block;
use super::{PAIRS, Pair, TOKEN_FILE, TOKEN_PARTS, pki_name};
use crate::syntax::schema::choice;

const RSA_BITS: usize = 2048;
/// Ten years, as kubeadm's own CAs have.
const LIFETIME: Duration = Duration::from_secs(3650 * 86_400);
/// A CA is valid from a day ago, since a new machine's clock may be behind.
const CLOCK_SKEW: Duration = Duration::from_secs(86_400);
const CERTIFICATE_KEY_BYTES: usize = 32;

type Fallible<T> = Result<T, Box<dyn Error>>;

choice! {
    /// The algorithm of a key pair.
    enum KeyType {
        /// On the curve P-256.
        Ecdsa = "ecdsa",
        /// With 2,048 bits.
        Rsa = "rsa",
    }
}

/// The text of the file `token`.
pub(crate) fn new_token() -> Fallible<String> {
    let [id, secret] = TOKEN_PARTS.map(random_word);
    Ok(format!("{}.{}\n", id?, secret?))
}

/// Each file's name in the folder, with its text.
///
/// Without `key_type` the CAs get ECDSA keys, which are small, and the service accounts get the
/// RSA key that outside verifiers of their tokens expect.
pub(crate) fn generate(
    key_type: Option<KeyType>,
    now: SystemTime,
) -> Fallible<Vec<(String, String)>> {
    let mut certificate_key = [0; CERTIFICATE_KEY_BYTES];
    getrandom::fill(&mut certificate_key)?;
    let mut files = vec![
        (TOKEN_FILE.to_owned(), new_token()?),
        ("certificate-key".to_owned(), hex::encode(certificate_key) + "\n"),
    ];
    for pair in &PAIRS {
        let usual = if pair.authority.is_some() { KeyType::Ecdsa } else { KeyType::Rsa };
        let (public, private) = match key_type.unwrap_or(usual) {
            KeyType::Ecdsa => {
                let key = p256::SecretKey::try_generate()?;
                let signer = p256::ecdsa::SigningKey::from(&key);
                let public = public_half::<_, p256::ecdsa::DerSignature>(pair, &signer, now)?;
                (public, Block::new("EC PRIVATE KEY", &key.to_sec1_der()?))
            }
            KeyType::Rsa => {
                let key = rsa::PrivateKey::new(&mut UnwrapErr(SysRng), RSA_BITS)?;
                let private = Block::new("RSA PRIVATE KEY", key.to_pkcs1_der()?.as_bytes());
                let signer = rsa::pkcs1v15::SigningKey::<Sha256>::new(key);
                (public_half::<_, rsa::pkcs1v15::Signature>(pair, &signer, now)?, private)
            }
        };
        files.push((pki_name(pair.public), public.to_string()));
        files.push((pki_name(pair.private), private.to_string()));
    }
    Ok(files)
}

fn random_word(length: usize) -> Fallible<String> {
    const RADIX: u32 = 36;
    // Of 64 random bits, the remainder favours no digit by more than one part in 10^17.
    let digit = |_| Ok(char::from_digit((getrandom::u64()? % u64::from(RADIX)) as u32, RADIX));
    Ok((0..length).map(digit).collect::<Fallible<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A self-signed certificate for a CA, and the bare public key otherwise.
fn public_half<S, Signature>(pair: &Pair, signer: &S, now: SystemTime) -> Fallible<Block>
where
    S: Signer<Signature> + Keypair + DynSignatureAlgorithmIdentifier,
    S::VerifyingKey: EncodePublicKey,
    Signature: SignatureBitStringEncoding,
{
    let key = SubjectPublicKeyInfoOwned::from_key(&signer.verifying_key())?;
    let Some(name) = pair.authority else { return Ok(Block::new("PUBLIC KEY", &key.to_der()?)) };
    let validity =
        Validity::new(Time::try_from(now - CLOCK_SKEW)?, Time::try_from(now + LIFETIME)?);
    let serial = SerialNumber::from(getrandom::u64()? | 1);
    let profile = Authority(format!("CN={name}").parse()?);
    let certificate = CertificateBuilder::new(profile, serial, validity, key)?.build(signer)?;
    Ok(Block::new("CERTIFICATE", &certificate.to_der()?))
}

/// A root CA with no more than verifiers ask for, since each byte travels in user-data.
struct Authority(Name);

impl BuilderProfile for Authority {
    fn get_issuer(&self, subject: &Name) -> Name {
        subject.clone()
    }

    fn get_subject(&self) -> Name {
        self.0.clone()
    }

    fn build_extensions(
        &self,
        key: SubjectPublicKeyInfoRef<'_>,
        _: SubjectPublicKeyInfoRef<'_>,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        let usage = KeyUsage(KeyUsages::DigitalSignature | KeyUsages::KeyCertSign);
        Ok(vec![
            usage.to_extension(&self.0, &[])?,
            BasicConstraints { ca: true, path_len_constraint: None }.to_extension(&self.0, &[])?,
            SubjectKeyIdentifier::try_from(key)?.to_extension(&self.0, &[])?,
        ])
    }
}
