"""Replays a RenderDoc capture and prints its labelled actions and its resources as JSON."""

import json
import struct
import sys

import renderdoc as rd


def leaves(actions, labels):
    for action in actions:
        if action.children:
            yield from leaves(action.children, [*labels, action.customName])
        elif action.flags & (rd.ActionFlags.Drawcall | rd.ActionFlags.Dispatch):
            yield action, labels


def describe(controller, action, labels):
    controller.SetFrameEvent(action.eventId, False)
    state = controller.GetVulkanPipelineState()
    pushed = bytes(state.pushconsts)
    shader = state.vertexShader.reflection if action.flags & rd.ActionFlags.Drawcall else None
    return {
        "labels": labels,
        "indices": [action.indexOffset, action.numIndices],
        "pushed": struct.unpack(f"{len(pushed) // 4}f", pushed),
        "members": [member.name for block in shader.constantBlocks for member in block.variables] if shader else [],
        "has_source": bool(shader) and any("Strugar" in file.contents for file in shader.debugInfo.files),
    }


rd.InitialiseReplay(rd.GlobalEnvironment(), [])
capture = rd.OpenCaptureFile()
assert capture.OpenFile(sys.argv[1], "", None).OK()
status, controller = capture.OpenCapture(rd.ReplayOptions(), None)
assert status.OK(), status.Message()
actions = [describe(controller, *leaf) for leaf in leaves(controller.GetRootActions(), [])]
print(json.dumps({"actions": actions, "resources": [resource.name for resource in controller.GetResources()]}))
controller.Shutdown()
capture.Shutdown()
rd.ShutdownReplay()
