// A slow link without IPv6: localhost has both addresses, IPv4 connects after 600 ms, and IPv6 has no route.
const dns = require("node:dns");
const { errno } = require("node:os").constants;

const { TCP } = process.binding("tcp_wrap");
const { connect } = TCP.prototype;
TCP.prototype.connect = function (...args) {
  setTimeout(() => connect.apply(this, args), 600);
  return 0;
};
TCP.prototype.connect6 = () => -errno.ENETUNREACH;

const { lookup } = dns;
dns.lookup = (host, options, done) => {
  if (host !== "localhost" || !options.all) return lookup(host, options, done);
  process.nextTick(done, null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);
};
