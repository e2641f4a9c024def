// What the layouts share. The colours and fonts come from svg.py.
#let style = json("style.json")
#let (ink, quiet, line-colour) = (style.ink, style.quiet, style.line).map(rgb)
#let fonts = style.fonts
#let tones = (Adequate: rgb("#146c43"), Inadequate: rgb("#ad2330"), Indeterminate: rgb("#7d5200"))
#let (warning-fill, warning-ink) = (rgb("#fff4dc"), rgb("#7d5200"))

// What a user typed.
#let typed(words) = {
  show regex("\\S{40,}"): it => it.text.clusters().map(box).join() // or it would run off the page
  words
}

#let chip(score) = box(
  width: 1.6em, height: 1.6em, radius: 0.3em,
  fill: if score == none { line-colour } else { rgb(style.bands.at(score)) },
  align(center + horizon, text(
    weight: "bold",
    fill: if score in (0, 3) { white } else { ink },
    if score == none { sym.dash.en } else { str(score) },
  )),
)

// Unusually long texts shrink the page's contents, and never spill onto a second page.
#let shrunk-to-fit(body) = layout(size => {
  let whole = block(width: size.width, breakable: false, align(left, body))
  let share = calc.min(1, size.height / measure(whole).height)
  place(top + center, scale(share * 100%, origin: top + left, reflow: true, whole))
})
