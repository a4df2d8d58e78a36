// Node 20 optimises code so eagerly that short-lived tools spend a fifth of their CPU on compiling it.
// NODE_OPTIONS does not accept these flags, and later versions lack the first.
if (process.versions.node.startsWith('20.')) {
  process
    .getBuiltinModule('v8')
    .setFlagsFromString('--interrupt-budget=400000 --wasm-tiering-budget=1000000000');
}
