// The timeline alone: see timeline.py.
#set page(width: auto, height: auto, margin: 24pt)
#image(bytes(json("content.json").timeline), format: "svg", width: 1500pt)
