// Sphinx's search and highlighting use this function, if it exists, to split a query into words.
// A single letter would match most API names and be highlighted inside every word, and a question
// word would exclude each page that lacks it.
function splitQuery(query) {
  const questionWords = /^(how|what|why|when|where|which|can|do|does|my)$/i;
  return query.split(/[^\p{Letter}\p{Number}_]+/u).filter((word) => word.length > 1 && !questionWords.test(word));
}
