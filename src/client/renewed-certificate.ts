// TLS trusts a self-signed certificate only byte for byte, so its renewal would cut off every machine that holds a copy.

/**
 * The shown certificate as PEM, if it renews a self-signed one among those trusted: it has the same key, and that key
 * signed it. Its dates and names are still for TLS to check.
 */
export function renewalOf(trusted: Buffer, shown: Buffer): string | undefined {
  const { X509Certificate } = process.getBuiltinModule("node:crypto");
  try {
    const renewed = new X509Certificate(shown);
    const key = renewed.publicKey;
    const copies = trusted.toString().match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
    const isKnown = copies
      .map((pem) => new X509Certificate(pem))
      .some((copy) => copy.publicKey.equals(key) && copy.verify(key));
    return isKnown && renewed.verify(key) ? renewed.toString() : undefined;
  } catch {
    return undefined;
  }
}
