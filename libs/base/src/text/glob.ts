/** `*` is any run of characters and `?` any one. It is no regular expression, so no pattern is slow. */
export function matchesGlob(text: string, glob: string): boolean {
  const [letters, pattern] = [[...text], [...glob]];
  let [at, next] = [0, 0];
  let star: { at: number; next: number } | undefined;
  while (at < letters.length) {
    if (pattern[next] === '*') star = { at, next: ++next };
    else if (pattern[next] === '?' || pattern[next] === letters[at]) [at, next] = [at + 1, next + 1];
    else if (star) [at, next] = [++star.at, star.next];
    else return false;
  }
  return pattern.slice(next).every((letter) => letter === '*');
}
