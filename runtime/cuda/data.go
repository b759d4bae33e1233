package cuda

import (
	"cmp"
	"fmt"

	"github.com/aotc/aotc/runtime/cuda/driver"
	"github.com/aotc/aotc/runtime/internal/engine"
	"github.com/aotc/aotc/runtime/native"
)

// An upload is a package's file of constants on a card. All modules of that package on the device share it.
type upload struct {
	address uint64
	modules int
}

// shareData returns the address of a file of constants, which it uploads if no module has. Each success needs an unshareData.
func (d *Device) shareData(data *native.Data) (uint64, error) {
	d.uploading.Lock()
	defer d.uploading.Unlock()
	u := d.uploads[data]
	if u == nil {
		address, err := d.uploadData(data)
		if err != nil {
			return 0, err
		}
		u = &upload{address: address}
		d.uploads[data] = u
	}
	u.modules++
	return u.address, nil
}

// unshareData frees a file of constants if no other module has it.
func (d *Device) unshareData(data *native.Data) error {
	d.uploading.Lock()
	defer d.uploading.Unlock()
	u := d.uploads[data]
	if u.modules--; u.modules > 0 {
		return nil
	}
	delete(d.uploads, data)
	return d.driver.Free(u.address)
}

func (d *Device) uploadData(data *native.Data) (uint64, error) {
	file, err := engine.CheckedBytes(data)
	if err != nil {
		return 0, err
	}
	address, err := d.driver.Alloc(int64(len(file)))
	if err != nil {
		return 0, fmt.Errorf("allocating %d bytes for constants: %w", len(file), err)
	}
	if err := writeOnce(d.driver, address, file); err != nil {
		return 0, cmp.Or(err, d.driver.Free(address))
	}
	return address, nil
}

// writeOnce copies to the card on a stream that lasts no longer.
func writeOnce(card driver.Driver, address uint64, data []byte) error {
	stream, err := card.NewStream()
	if err != nil {
		return err
	}
	return cmp.Or(stream.Write(address, data), stream.Wait(), stream.Close())
}
